import { TenureError } from '../../base/errors.js';
import { unprovenOf } from '../../operations/lifecycle/unpublish-result.js';
import { describeBlockers, type TaskState } from '../../runtime/observe/proof.js';
import { call, CallFailed } from '../calls/call.js';
import type { EvictOptions } from '../node/hand-over.js';
import type { Nomad } from '../nomad/http.js';
import type { Entry } from '../store/entry.js';

export interface FormerNodes {
  /** The doubts that were accepted. */
  unproven: string[];
  pending?: { tasks: TaskState[]; message: string };
}

/** Asks each node that an agent was taken over from to end it there. Silence is a doubt, and a live task is none. */
export async function askFormerNodes(
  nomad: Nomad,
  entry: Entry,
  options: EvictOptions,
): Promise<FormerNodes> {
  const { busId, record } = entry;
  const { timeoutMs, acceptUnproven } = options;
  const unproven: string[] = [];
  for (const berth of record.abandoned ?? []) {
    const fact = `${busId} was taken over from ${berth.node.name}`;
    const details = { busId, node: entry.node?.name ?? null };
    const answer = await call(nomad, entry, 'leave', { timeoutMs, acceptUnproven }, { berth }).catch(
      (error) => {
        if (error instanceof CallFailed && error.code === 'runtime-unknown') return undefined;
        throw error;
      },
    );
    if (!answer) {
      const doubt = `${fact}, which has not said that it has ended there`;
      const advice = 'Bring that node back or, if it is gone for good, add --accept-unproven.';
      if (!acceptUnproven)
        throw new TenureError('runtime-unknown', `${doubt}. ${advice}`, { ...details, unproven: [doubt] });
      unproven.push(doubt);
    }
    const proof = answer?.proof;
    if (!proof) continue;
    if (proof.status === 'removed' || proof.status === 'unchanged') unproven.push(...(proof.unproven ?? []));
    else if (proof.status === 'retirement-pending') {
      const message = `${fact}, and has not ended there: ${describeBlockers(proof.tasks)}. Run this command again to go on.`;
      return { unproven, pending: { tasks: proof.tasks, message } };
    } else {
      const cause = 'message' in proof ? proof.message : 'Run this command again.';
      throw new TenureError('runtime-unknown', `${fact}, which has given no proof. ${cause}`, {
        ...details,
        ...doubtsIn(proof),
      });
    }
  }
  return { unproven };
}

/** The field `unproven` of a failure, where it lists what would have to be accepted. */
export function doubtsIn(failure: object): { unproven?: string[] } {
  return unprovenOf((failure as { unproven?: string[] }).unproven);
}
