import * as v from 'valibot';

export const COUNT = v.pipe(v.number(), v.safeInteger(), v.minValue(0));

/** `input` is all that was not read from the cache, and so includes what was written to it. */
export const TOKENS = v.object({ input: COUNT, cached: COUNT, output: COUNT });
export type Tokens = v.InferOutput<typeof TOKENS>;

/** A program's own running count, which also has the requests that its transcript leaves out. */
export const RUNNING_TOTAL = v.object({
  /** When it began at zero. A resume or a fork may carry it on. */
  beganAtMs: v.number(),
  models: v.array(v.object({ model: v.string(), ...TOKENS.entries, costUsd: v.nullable(v.number()) })),
});
export type RunningTotal = v.InferOutput<typeof RUNNING_TOTAL>;

/** What one line of a transcript says about tokens. */
export type UsageItem =
  /** A later line with the same id replaces it. `copiedFrom` is the conversation that it was first part of. */
  | {
      type: 'response';
      id: string;
      model: string | undefined;
      tokens: Tokens;
      copiedFrom?: string | undefined;
    }
  /** The model of the responses that follow and name none. */
  | { type: 'model'; model: string }
  /** If the model has answered, some line must say what that took. */
  | { type: 'turn-end'; hasAnswer: boolean }
  | { type: 'total'; total: RunningTotal }
  | { type: 'malformed' };

/** How a program records what it spends. */
export interface UsageRules {
  /** The files that a conversation and its subagents now have. `known` are those that they had at `knownAtMs`. */
  filesOf(home: string, id: string, known: string[], knownAtMs: number): string[];
  readLine(line: Record<string, unknown>): UsageItem | undefined;
}
