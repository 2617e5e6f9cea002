import { bestEffort, TenureError } from '../../base/errors.js';
import type { Declarations } from '../../catalog/declarations.js';
import type { Site } from '../../catalog/paths.js';
import { commandFor } from '../../catalog/site.js';
import type { SpecReader } from '../../runtime/observe/discover.js';
import { removeHistory } from '../../runtime/observe/history.js';
import { specIsUnchanged } from '../../runtime/observe/observation.js';
import {
  describeBlockers,
  findRemains,
  type Proof,
  type ProofOptions,
  proveAbsence,
  type Remains,
  type TaskState,
} from '../../runtime/observe/proof.js';
import type { SentSignal } from '../../runtime/stopper.js';
import { Drain, type WaitOptions } from './drain.js';
import { lookoutOf } from './lookout.js';

export type RetirementWait = { signals: SentSignal[] } & (
  | { proof: Proof | Remains; sha256: string | null; signalErrors: string[] }
  /** The spec is not retired any more. */
  | { proof: null; sha256: string | null }
);

/**
 * Stops and collects a retired agent's tasks until their absence is proven or the time is up. With `tryUnpublish`,
 * it starts from the declared tasks alone, and reads the other records only if that then gives false.
 */
export async function awaitRetirement(
  reader: SpecReader,
  declarations: Declarations,
  busId: string,
  options: WaitOptions & ProofOptions & { unpublish?: boolean | undefined },
  tryUnpublish?: () => Promise<boolean>,
): Promise<RetirementWait> {
  const { site } = reader;
  const lookout = lookoutOf(reader);
  const drain = new Drain(lookout, 'forget', options);
  const { signals } = drain;
  /** Set while there is something to wait for: only its records are then read. */
  let onlyRuntimeIds: string[] | undefined = tryUnpublish && [];
  let needsProof = false;
  let leavesProofToUnpublish = Boolean(options.unpublish);
  for (;;) {
    const full = needsProof ? await lookout.observeFully(declarations, busId) : undefined;
    const observation = full ?? (await lookout.glance(declarations, busId, onlyRuntimeIds));
    const agent = observation.agents.get(busId);
    if (!agent) throw new Error(`${busId} was not observed`);
    const { specStatus } = agent;
    const sha256 = declarations.byBusId.get(busId)?.[0]?.file.sha256 ?? null;
    const isRetired = specStatus.kind === 'valid' && specStatus.agent.desiredState === 'retired';
    if (!isRetired && specStatus.kind !== 'missing') return { proof: null, sha256, signals };
    // Only launches that were listed before the spec was last seen retired may be signalled.
    if (!specIsUnchanged(agent)) {
      declarations = await reader.read();
      continue;
    }

    const proof = full ? proveAbsence(site, full, busId, options) : findRemains(site, observation, busId);
    const result = (): RetirementWait => ({ proof, sha256, signals, signalErrors: [...drain.errors] });
    // A short cut proves nothing, so a full observation follows: this loop's, or that of the unpublish.
    if (proof.verdict === 'none-found' && !leavesProofToUnpublish) {
      needsProof = true;
      continue;
    }
    // Nothing that tenure may do clears a doubt.
    if (proof.verdict === 'unknown' && proof.unproven) return result();
    needsProof = false;
    onlyRuntimeIds = proof.tasks.map(({ runtimeId }) => runtimeId);
    if (proof.verdict === 'absent' || proof.verdict === 'none-found') {
      for (const runtimeId of agent.histories.keys()) bestEffort(() => removeHistory(site, runtimeId));
      if (!tryUnpublish || (await tryUnpublish())) return result();
      tryUnpublish = onlyRuntimeIds = undefined;
      leavesProofToUnpublish = false;
      continue;
    }
    // With the spec gone there is no order to stop anything.
    if (!isRetired) return { proof: null, sha256, signals };
    const damaged = agent.conflictingLaunches.filter(
      (launch) => launch.record.problem && launch.isCollectable,
    );
    const targets = [
      { agent, launches: agent.launches, strays: agent.strays },
      { agent: null, launches: damaged, strays: [] },
    ];
    if (observation.table === null || !(await drain.advance(targets, describeBlockers(proof.tasks))))
      return result();
  }
}

/** A failure after the edit must not pass for one that changed nothing. */
export function stillRetired(
  busId: string,
  { code, message }: Pick<TenureError, 'code' | 'message'>,
  details?: TenureError['details'],
): TenureError {
  return new TenureError(code, `${busId} is declared retired. ${message}`, details);
}

export function describeLeft(site: Site, busId: string, tasks: TaskState[], signalErrors: string[]): string {
  const causes = [describeBlockers(tasks), ...signalErrors].join('; ');
  return `${busId} is declared retired, but these are left: ${causes}. Run this command again to go on, or see: ${commandFor(site, 'doctor')}`;
}
