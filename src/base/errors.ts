/** Scripts match on these. Later releases may add codes, but rename none. */
export type ErrorCode =
  | 'usage'
  | 'not-found'
  | 'ambiguous'
  | 'invalid-spec'
  | 'invalid-bundle'
  | 'invalid-plugin'
  | 'invalid-manifest'
  | 'not-canonical'
  | 'not-retired'
  | 'retired'
  | 'not-running'
  | 'in-use'
  | 'already-exists'
  | 'unmerged-work'
  | 'teardown-failed'
  | 'runtime-unknown'
  | 'wrong-host'
  | 'wrong-user'
  | 'foreign-runtime'
  | 'supervisor-running'
  | 'tagging-unavailable'
  | 'unsupported-version'
  | 'keeper-outdated'
  | 'no-activity'
  | 'over-budget'
  | 'unknown-transcript'
  | 'lock-timeout'
  | 'input-mismatch'
  | 'managed'
  | 'self-target'
  | 'no-cluster'
  | 'no-leader'
  | 'denied'
  | 'too-large'
  | 'node-unfit'
  | 'no-room'
  | 'timeout'
  | 'aborted'
  | 'io'
  | 'internal';

/** A failure that the user can act on. Its message names the cause and the next step. */
export class TenureError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    /** Extra fields of the error's JSON. */
    readonly details: Record<string, unknown> = {},
  ) {
    super(message);
  }
}

/** The system's name for a failure, such as ENOENT. */
export function errnoOf(error: unknown): string | undefined {
  if (error instanceof TenureError || typeof error !== 'object' || error === null) return undefined;
  return 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Runs `action`, giving undefined for the listed system errors only. */
export function tolerate<T>(errnos: readonly string[], action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (errnos.includes(errnoOf(error) ?? '')) return undefined;
    throw error;
  }
}

/** ENOENT is the one failure that proves absence; every other is passed on. */
export function ifPresent<T>(read: () => T): T | undefined {
  return tolerate(['ENOENT'], read);
}

/** Runs `action`, and gives the system error that it failed with, if any. A bug is thrown on. */
export function errorOf(action: () => void): Error | undefined {
  try {
    action();
    return undefined;
  } catch (error) {
    if (errnoOf(error) === undefined) throw error;
    return error as Error;
  }
}

/** For work that the caller can do without, such as a note that a full disk has no room for. */
export function bestEffort(action: () => void): void {
  errorOf(action);
}

/** The same for a read that the caller can do without. It gives `otherwise` after a system error. */
export function readOr<T>(read: () => T, otherwise: T): T {
  let value = otherwise;
  bestEffort(() => (value = read()));
  return value;
}
