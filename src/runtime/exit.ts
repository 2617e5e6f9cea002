import * as v from 'valibot';
import { openChoice, type Shape } from '../base/json.js';

export interface Exit {
  exitCode: number | null;
  signal: string | null;
  /** Why the spawn failed. */
  error: string | null;
}

export const EXIT_FIELDS = {
  exitCode: v.nullable(v.number()),
  signal: v.nullable(v.string()),
  error: v.nullable(v.string()),
} satisfies { [Field in keyof Exit]: Shape<Exit[Field]> };

export interface ExplainedExit extends Exit {
  /** Only if the agent's limit is why it ended. */
  cause?: 'memory-limit' | undefined;
}

export const EXIT_CAUSE = v.optional(openChoice<'memory-limit'>());

export function describeExit({ exitCode, signal, error, cause }: ExplainedExit): string {
  if (cause === 'memory-limit')
    return `${describeExit({ exitCode, signal, error })} for passing its memory limit`;
  if (error !== null) return `failed to start: ${error}`;
  if (signal !== null) return `killed by ${signal}`;
  return exitCode === null ? 'ended, exit unrecorded' : `exited with ${exitCode}`;
}
