import type { OnNode } from '../../base/result.js';
import { type Activity, unknownActivity } from '../../runtime/activity/activity.js';
import { waitingIn } from '../../runtime/prompts/settling.js';
import { type LastTurn, standingOf } from '../../runtime/prompts/standing.js';
import { tellKeeper } from '../../supervisor/queueing.js';
import { TASK } from '../table/common-fields.js';
import { defineOperation } from '../table/operation.js';
import { findPrompted, openPrompts, seeLaunches } from './records.js';

export interface QueuedPrompt {
  promptId: string;
  text: string;
  /** ISO 8601. */
  queuedAt: string;
  /** Only for the prompt with which `auto-continue` tells the agent to go on. */
  continues?: {
    /** Of the turn that it continues. */
    promptId: string;
    reason: 'interrupted' | 'error' | 'limit';
    /** Counts from 1. */
    attempt: number;
    /** ISO 8601. */
    notBefore: string;
  };
}

export interface Queue extends OnNode {
  status: 'ok';
  busId: string;
  runtimeId: string;
  /** In the order in which they will be typed. */
  prompts: QueuedPrompt[];
  /** Why the queue has stopped until `queue resume`; null if it has not. */
  paused: string | null;
  lastTurn: LastTurn | null;
  activity: Activity;
}

export default defineOperation({
  summary: 'List the prompts that wait for an agent',
  effect: 'reads',
  onCluster: { nodeOf: 'id' },
  input: { id: TASK },

  async run({ id }, { site, signal }): Promise<Queue> {
    const { address } = await findPrompted(site, id);
    const { busId, runtimeId } = address;
    const activity = (await tellKeeper(address, signal)) ?? unknownActivity();
    const seen = await seeLaunches(address);
    const store = openPrompts(address);
    const entries = store.list();
    const prompts = waitingIn(entries).flatMap((entry) => {
      const queued = store.readQueued(entry);
      if (!queued) return [];
      const prompt = { promptId: entry.id, text: queued.text, queuedAt: queued.at };
      const continuation = entry.isContinuation ? store.readContinuation(entry) : undefined;
      if (!continuation) return prompt;
      const { of: promptId, reason, attempt, notBefore } = continuation;
      return { ...prompt, continues: { promptId, reason, attempt, notBefore } };
    });
    const { queue, lastTurn } = standingOf(store, seen, entries);
    return { status: 'ok', busId, runtimeId, prompts, paused: queue.paused, lastTurn, activity };
  },
});
