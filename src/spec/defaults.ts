import type { AutoContinue, RestartPolicy } from './types.js';

export const SPEC_FILE_NAME = 'agent.kdl';
export const COMPACT_TASK_NAME = 'agent';
export const DEFAULT_STOP_GRACE_MS = 10_000;
export const DEFAULT_LOG_LIMIT_BYTES = 10 * 1024 * 1024;
export const DEFAULT_RESTART: RestartPolicy = { attempts: 3, intervalMs: 60_000, delayMs: 0, mode: 'delay' };
/** For a policy that has `backoff`. */
export const DEFAULT_BACKOFF = { factor: 2, delayMs: 1000, maxDelayMs: 300_000, jitter: 0.2 };
export const DEFAULT_STOP_SIGNAL = 'SIGTERM';
export const DEFAULT_AUTO_CONTINUE: AutoContinue = {
  on: ['interrupted', 'error', 'limit'],
  attempts: 3,
  delayMs: 10_000,
};
