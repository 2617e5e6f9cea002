import { runsOneShotCall } from '../../adapters/one-shot.js';
import type { Launch } from '../../runtime/judge.js';
import type { History } from '../../runtime/observe/history.js';
import type { Agent, RestartPolicy, Task } from '../../spec/types.js';

export type RestartDecision = { kind: 'now' } | { kind: 'later'; atMs: number } | { kind: 'park' };

/** The attempts that still count. Those from the future were made before the clock was set back. */
export function recentAttempts(
  policy: RestartPolicy,
  attemptsAtMs: readonly number[],
  nowMs: number,
): number[] {
  return attemptsAtMs.filter((atMs) => atMs <= nowMs && atMs > nowMs - policy.intervalMs);
}

/** Whether it ended well and by itself. A stop of what it left behind comes after its end, and so is no cause. */
export function hasFinished({ record: { exited, stopping } }: Launch): boolean {
  return exited?.exitCode === 0 && (stopping[0]?.reason ?? 'leftovers') === 'leftovers';
}

/** Whether it is a call such as `claude -p`, which does its job once unless the spec asks for restarts. */
export function isOneShot(agent: Agent, task: Task): boolean {
  return !agent.declaresRestart && runsOneShotCall(task);
}

/** How many restarts in a row led up to this ended launch. One that ran for a whole interval starts the count anew. */
export function streakBefore(policy: RestartPolicy, history: History, { record }: Launch): number {
  // If no keeper recorded the end, all that is known is that it ran until its stop, if it had one.
  const endedAt = (record.exited ?? record.stopping[0] ?? record.claim)?.at ?? '';
  const ranMs = Date.parse(endedAt) - Date.parse(record.claim?.at ?? '');
  return ranMs >= policy.intervalMs ? 0 : (history.streak ?? 0);
}

/** The tag's random digits stand in for a throw of dice, so that everyone who asks gets the same answer. */
export function pauseMs(policy: RestartPolicy, streak: number, tag: string): number {
  const { delayMs, backoff = 1, maxDelayMs = Infinity, jitter = 0 } = policy;
  const draw = Number(tag.slice(-6)) / 1e6 || 0;
  return Math.round(Math.min(delayMs * backoff ** streak, maxDelayMs) * (1 - jitter * draw));
}

export function decideRestart(
  policy: RestartPolicy,
  attemptsAtMs: readonly number[],
  endedAtMs: number,
  nowMs: number,
): RestartDecision {
  const endedMs = endedAtMs <= nowMs ? endedAtMs : -Infinity;
  // Judged as of the exit, so that the verdict does not depend on when it is asked for.
  const recent = recentAttempts(policy, attemptsAtMs, endedMs);
  const isExhausted = recent.length >= policy.attempts;
  if (isExhausted && (policy.mode === 'fail' || policy.attempts === 0)) return { kind: 'park' };
  const windowOpensMs = isExhausted ? (recent.at(-policy.attempts) ?? 0) + policy.intervalMs : 0;
  const atMs = Math.max(windowOpensMs, endedMs + policy.delayMs);
  return atMs <= nowMs ? { kind: 'now' } : { kind: 'later', atMs };
}
