import { errnoOf, type ErrorCode, messageOf, TenureError } from './errors.js';

export interface OnNode {
  /** Only on a cluster: the name of the agent's node, or null while it has none. */
  node?: string | null;
}

/** What every operation answers when it fails. */
export interface Failure<Schema extends string = string> extends OnNode {
  schema: Schema;
  status: 'error';
  code: ErrorCode;
  message: string;
}

export function isFailure(result: { schema: string; status: string }): result is Failure {
  return result.status === 'error';
}

/** A result before it is given its `schema`. */
export type Body<Result> = Result extends unknown ? Omit<Result, 'schema'> : never;

export function toFailure<Schema extends string>(schema: Schema, error: unknown): Failure<Schema> {
  const details = error instanceof TenureError ? error.details : {};
  return { schema, status: 'error', code: codeOf(error), message: messageOf(error), ...details };
}

function codeOf(error: unknown): ErrorCode {
  if (error instanceof TenureError) return error.code;
  if (error instanceof Error && error.name === 'AbortError') return 'aborted';
  return /^E[A-Z0-9]+$/.test(errnoOf(error) ?? '') ? 'io' : 'internal';
}

/** Runs an operation so that failure comes back as data. */
export async function asResult<Schema extends string, const Body>(
  schema: Schema,
  operation: () => Body | Promise<Body>,
): Promise<({ schema: Schema } & Body) | Failure<Schema>> {
  try {
    return { schema, ...(await operation()) };
  } catch (error) {
    return toFailure(schema, error);
  }
}
