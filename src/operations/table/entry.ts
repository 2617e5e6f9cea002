import type { Operation, Result } from './operation.js';
import type { Options } from './options.js';
import { perform } from './perform.js';

/** An operation as a function of the library. Its options may be left out if none is required. */
export type Call<Given, Outcome> = object extends Given
  ? (options?: Given) => Promise<Outcome>
  : (options: Given) => Promise<Outcome>;

const entries = new Map<string, () => Promise<Operation>>();

/** Every line of the table by its command's name, in the order of help. It fills as the table is imported. */
export const ENTRIES: ReadonlyMap<string, () => Promise<Operation>> = entries;

/** A line of the table. The operation is loaded when it is first needed, which keeps start-up short. */
export function entry<Input, Events, Outcome extends Result>(
  name: string,
  load: () => Promise<{ default: Operation<Input, Events, Outcome> }>,
): Call<Options<Input, Events>, Outcome> {
  const loadOperation = async (): Promise<Operation> => (await load()).default as unknown as Operation;
  entries.set(name, loadOperation);
  const call = async (options: unknown = {}): Promise<Result> =>
    perform(name, await loadOperation(), options, { environment: process.env });
  return call as Call<Options<Input, Events>, Outcome>;
}
