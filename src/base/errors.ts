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
  | 'not-running'
  | 'in-use'
  | 'already-exists'
  | 'runtime-unknown'
  | 'wrong-host'
  | 'foreign-runtime'
  | 'supervisor-running'
  | 'tagging-unavailable'
  | 'unsupported-version'
  | 'lock-timeout'
  | 'input-mismatch'
  | 'managed'
  | 'self-target'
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
export function ifPresent<T>(look: () => T): T | undefined {
  return tolerate(['ENOENT'], look);
}

/** For writes that the caller can do without, such as on a full disk. Gives the failure, if any. */
export function attempt(write: () => void): Error | undefined {
  try {
    write();
    return undefined;
  } catch (error) {
    if (errnoOf(error) === undefined) throw error;
    return error as Error;
  }
}
