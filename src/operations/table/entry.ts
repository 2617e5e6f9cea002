import type { Failure } from '../../base/result.js';
import type { Operation, Outcome, Result } from './operation.js';
import type { Options } from './options.js';
import { perform } from './perform.js';

export interface Named<Defined = unknown> {
  /** Its name on the command line, such as `agent show`. */
  readonly command: string;
  /** Never set. It carries the operation's type, for code that must fit it. */
  readonly definition?: Defined;
}

/** An operation as a function of the library. Its options may be left out if none is required. */
export type Call<Given, Answered> = object extends Given
  ? (options?: Given) => Promise<Answered>
  : (options: Given) => Promise<Answered>;

type Dashed<Name> = Name extends `${infer First} ${infer Rest}` ? `${First}-${Dashed<Rest>}` : Name & string;

/** An operation's own outcomes under its `schema`, and the plain failure unless it has a richer one. */
type Answer<Schema extends string, Own extends Outcome> =
  | (Own extends Result ? Own : { schema: Schema } & Own)
  | ('error' extends Own['status'] ? never : Failure<Schema>);

const entries = new Map<string, () => Promise<Operation>>();

/** Every line of the table by its command's name. It fills as the table is imported. */
export const ENTRIES: ReadonlyMap<string, () => Promise<Operation>> = entries;

export interface Section {
  readonly title: string;
  readonly commands: string[];
}

const sections: Section[] = [];

/** The commands as help lists them. The first section is what a newcomer needs. */
export const SECTIONS: readonly Section[] = sections;

/** Help lists the lines that follow under this title. */
export function heading(title: string): void {
  sections.push({ title, commands: [] });
}

/**
 * A line of the table. The operation is loaded when it is first needed, which keeps start-up short.
 * A line in another file says `after` which command help lists it.
 */
export function entry<Name extends string, Input, Events, Own extends Outcome>(
  name: Name,
  load: () => Promise<{ default: Operation<Input, Events, Own> }>,
  { after }: { after?: string } = {},
): Call<Options<Input, Events>, Answer<`tenure.${Dashed<Name>}.v1`, Own>> &
  Named<Operation<Input, Events, Own>> {
  entries.set(name, async () => (await load()).default as unknown as Operation);
  const section = sections.findLast(({ commands }) => after === undefined || commands.includes(after));
  section?.commands.splice(after === undefined ? Infinity : section.commands.indexOf(after) + 1, 0, name);
  const call = async (options: unknown = {}): Promise<Result> =>
    perform(name, await loadOperation(name), options, { environment: process.env });
  return Object.assign(call as Call<Options<Input, Events>, never>, { command: name });
}

export function loadOperation(name: string): Promise<Operation> {
  const load = entries.get(name);
  if (!load) throw new Error(`the table has no ${name}`);
  return load();
}
