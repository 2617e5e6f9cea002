import type { Operation, Result } from './operation.js';
import type { Options } from './options.js';
import { perform } from './perform.js';

export interface Named<Defined = unknown> {
  /** Its name on the command line, such as `agent show`. */
  readonly command: string;
  /** Never set. It carries the operation's type, for code that must fit it. */
  readonly definition?: Defined;
}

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
): Call<Options<Input, Events>, Outcome> & Named<Operation<Input, Events, Outcome>> {
  entries.set(name, async () => (await load()).default as unknown as Operation);
  const call = async (options: unknown = {}): Promise<Result> =>
    perform(name, await loadOperation(name), options, { environment: process.env });
  return Object.assign(call as Call<Options<Input, Events>, Outcome>, { command: name });
}

export function loadOperation(name: string): Promise<Operation> {
  const load = entries.get(name);
  if (!load) throw new Error(`the table has no ${name}`);
  return load();
}
