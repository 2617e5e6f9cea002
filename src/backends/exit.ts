import * as v from 'valibot';
import type { Shape } from '../base/json.js';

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

export function describeExit({ exitCode, signal, error }: Exit): string {
  if (error !== null) return `failed to start: ${error}`;
  if (signal !== null) return `killed by ${signal}`;
  return exitCode === null ? 'ended, exit unrecorded' : `exited with ${exitCode}`;
}
