import { formatDuration } from '../../base/units.js';
import type { AutoContinue } from '../../spec/types.js';
import type { Ending } from './verdict.js';

/* Whether and when an agent is told to go on after a turn that ended badly. All here is pure. */

export type Reason = AutoContinue['on'][number];

const BACKOFF_GROWS_BY = 4;
export const LONGEST_BACKOFF_MS = 15 * 60_000;

const WHAT_HAPPENED: Record<Reason, string> = {
  interrupted:
    'Your last turn was cut short because your program ended, and its commands may have ended too.',
  error: 'Your last turn ended in an API error that should have passed by now.',
  limit: 'Your last turn ended at a usage limit that should have been reset by now.',
};

export interface Circumstances {
  policy: AutoContinue | undefined;
  ending: Ending;
  /** How many continuations in a row have led to this turn. */
  attemptsMade: number;
  /** Someone has interrupted or stopped the turn, or denied its request. */
  isCalledOff: boolean;
  isOverBudget: boolean;
  nowMs: number;
}

export interface GoOn {
  reason: Reason;
  attempt: number;
  notBeforeMs: number;
}

export function decide(circumstances: Circumstances): GoOn | 'used-up' | undefined {
  const { policy, ending, attemptsMade, isCalledOff, isOverBudget, nowMs } = circumstances;
  const { mayGoOn: reason, limit } = ending;
  if (!reason || !policy?.on.includes(reason) || isCalledOff || isOverBudget) return undefined;
  if (attemptsMade >= policy.attempts) return 'used-up';
  const longestMs = Math.max(LONGEST_BACKOFF_MS, policy.delayMs);
  const backoffMs = Math.min(longestMs, policy.delayMs * BACKOFF_GROWS_BY ** attemptsMade);
  // A limit lasts for hours, so quick tries without a reset time would only use up the attempts.
  const resetMs = reason !== 'limit' ? 0 : limit?.resetsAt ? Date.parse(limit.resetsAt) : nowMs + longestMs;
  return { reason, attempt: attemptsMade + 1, notBeforeMs: Math.max(nowMs + backoffMs, resetMs) };
}

/** `lost` is the turn's prompt, if its program has dropped that. */
export function promptFor(reason: Reason, lost?: string | null): string {
  if (lost?.startsWith('[tenure] Your last turn')) return lost;
  if (lost)
    return `[tenure] ${WHAT_HAPPENED[reason]} You had not begun, so here is its prompt again.\n\n${lost}`;
  return `[tenure] ${WHAT_HAPPENED[reason]} Check how far you had come, and go on from there. Repeat nothing that is done.`;
}

/** As in "it goes on in 5m". */
export function describeWait(notBefore: string, nowMs: number): string {
  const leftMs = Date.parse(notBefore) - nowMs;
  return leftMs > 0 ? `in ${formatDuration(Math.max(1000, leftMs))}` : 'as soon as it is ready';
}
