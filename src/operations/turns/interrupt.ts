import { TenureError } from '../../base/errors.js';
import type { OnNode } from '../../base/result.js';
import { formatDuration } from '../../base/units.js';
import { commandFor } from '../../catalog/site.js';
import { type Activity, unknownActivity } from '../../runtime/activity/activity.js';
import { findTerminal, withTerminal } from '../../runtime/link.js';
import { readLastLook } from '../../runtime/sleep/last-look.js';
import { callOffTurns, dropContinuation } from '../../runtime/prompts/continuations.js';
import { tellKeeper } from '../../supervisor/queueing.js';
import { TASK, TIMEOUT } from '../table/common-fields.js';
import { defineOperation } from '../table/operation.js';
import { Deadline } from './deadline.js';
import { isNotRunning } from './launches.js';
import { noActivity } from './outcome.js';
import { openPrompts } from './records.js';

const DEFAULT_TIMEOUT_MS = 60_000;

export interface Interrupted extends OnNode {
  /** `unchanged`: it was in no turn, and none was waiting to go on. */
  status: 'interrupted' | 'unchanged';
  busId: string;
  runtimeId: string;
  /** Of the turn that it was in. Null if tenure did not prompt that. */
  promptId: string | null;
  /** The commands that still run. */
  background: string[];
  /** A person's unsent text is in its input box, and was left there. */
  hasDraft: boolean;
  activity: Activity;
}

export default defineOperation({
  summary: 'Stop what an agent is working on, and leave it ready for a prompt',
  effect: 'writes',
  onCluster: { nodeOf: 'id' },
  input: { id: TASK, timeoutMs: TIMEOUT },

  async run({ id, timeoutMs = DEFAULT_TIMEOUT_MS }, { site, signal }): Promise<Interrupted> {
    const deadline = new Deadline(signal, timeoutMs);
    const address = await findTerminal(site, id);
    const { busId, runtimeId } = address;
    const asleep = readLastLook(address);
    if (asleep)
      return {
        status: 'unchanged',
        busId,
        runtimeId,
        promptId: null,
        background: [],
        hasDraft: false,
        activity: asleep.activity,
      };
    const drop = (): boolean =>
      dropContinuation(openPrompts(address), runtimeId, 'someone interrupted it', true) !== undefined;
    // Here, since one may wait while the task does not run.
    let hasDropped = drop();
    const { outcome, activity, promptId, hasDraft } = await withTerminal(
      address,
      (link) => link.ask('interrupt', { deadlineMs: deadline.forKeeper }, deadline.patienceMs),
      signal,
    ).catch((error) => {
      if (!isNotRunning(error)) throw error;
      // Else the next launch would go on with a turn that nobody saw end.
      callOffTurns(openPrompts(address));
      if (!hasDropped) throw error;
      return { outcome: 'unchanged', activity: unknownActivity(), promptId: null, hasDraft: false } as const;
    });
    // The turn may have failed just before the keeper heard of this.
    hasDropped = drop() || hasDropped;
    if (hasDropped) await tellKeeper(address, signal);
    if (outcome === 'silent' && !hasDropped)
      throw noActivity(address, 'it reports none', 'Nothing was typed');
    if (outcome === 'ended') throw new TenureError('not-running', `${runtimeId} has ended.`);
    if (outcome === 'timeout')
      throw new TenureError(
        'timeout',
        `${runtimeId} is still ${activity.state} after ${formatDuration(timeoutMs)}. To see it: ${commandFor(address.site, 'attach', runtimeId)}`,
        { activity },
      );
    return {
      status: outcome === 'interrupted' || hasDropped ? 'interrupted' : 'unchanged',
      busId,
      runtimeId,
      promptId,
      background: activity.background ?? [],
      hasDraft,
      activity,
    };
  },
});
