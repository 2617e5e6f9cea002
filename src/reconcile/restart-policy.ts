import type { RestartPolicy } from '../spec/types.js';

export type RestartDecision = { kind: 'now' } | { kind: 'later'; atMs: number } | { kind: 'park' };

/** The attempts that still count. Those from the future were made before the clock was set back. */
export function recentAttempts(
  policy: RestartPolicy,
  attemptsAtMs: readonly number[],
  nowMs: number,
): number[] {
  return attemptsAtMs.filter((atMs) => atMs <= nowMs && atMs > nowMs - policy.intervalMs);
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
