import * as v from 'valibot';
import { parseDuration, parseSize } from '../../base/units.js';

/** How a field is written on the command line. Without `flag` or `operand`, `lockTimeoutMs` is `--lock-timeout`. */
export interface Spelling {
  /** Another name for the flag, or null if the command line has none. */
  flag?: string | null;
  alias?: string;
  /** Makes it an operand, as help shows it: `<id>` is required, `[id]` is not, and `...` takes the rest. */
  operand?: string;
  /** Names the flag's value in help. A flag without one is a switch. */
  value?: string;
  /** Its value may be left out, and is then empty. */
  isValueOptional?: boolean;
  /** It takes all the words up to the next flag. */
  greedy?: boolean;
  /** Only tenure's own front ends pass it. To document it, or offer it over HTTP, would promise to keep it. */
  isInternal?: boolean;
}

export const INTERNAL: Spelling = { flag: null, isInternal: true };

/** One option of an operation. Its check, its type, its flag and its help all come from this. */
export interface Field<Value = unknown> extends Spelling {
  describe: string;
  schema: v.GenericSchema<unknown, Value>;
  /** What `schema` accepts, for the message that refuses anything else. */
  expected: string;
  isRequired?: boolean;
  isList?: boolean;
  choices?: readonly string[];
  /** Turns a word of the command line into a value, or gives undefined if it is none. */
  reader?: { expected: string; read(word: string): unknown };
}

export type Fields = Record<string, Field>;
export type NoFields = Record<never, Field>;
export type Optional<Value> = Field<Value | undefined>;

type ValueOf<One> = One extends Field<infer Value> ? Value : never;

/** The object that a set of fields describes. */
export type Values<Some> = {
  [Key in keyof Some as undefined extends ValueOf<Some[Key]> ? never : Key]: ValueOf<Some[Key]>;
} & {
  [Key in keyof Some as undefined extends ValueOf<Some[Key]> ? Key : never]?: ValueOf<Some[Key]>;
};

/** A field of any type. Like all that follow, it may be left out unless it is wrapped in `required`. */
export function field<Value>(
  schema: v.GenericSchema<unknown, Value>,
  expected: string,
  describe: string,
  rest: Partial<Omit<Field, 'schema'>> = {},
): Optional<Value> {
  return { schema, expected, describe, ...rest };
}

export function required<Value>(optional: Optional<Value>): Field<Value> {
  return { ...(optional as Field<Value>), isRequired: true };
}

export function toggle(describe: string, spelling?: Spelling): Optional<boolean> {
  return field(v.boolean(), 'true or false', describe, spelling);
}

export function text(value: string, describe: string, spelling?: Spelling): Optional<string> {
  return field(v.string(), 'a string', describe, { value, ...spelling });
}

/** Text that the command line takes by its place, not after a flag. */
export function operand(name: string, describe: string): Optional<string> {
  return field(v.string(), 'a string', describe, { operand: name });
}

export function choice<const Choice extends string>(
  value: string,
  choices: readonly Choice[],
  describe: string,
  spelling?: Spelling,
): Optional<Choice> {
  const expected = choices.join(', ').replace(/, (?!.*,)/, ' or ');
  return field(v.picklist(choices), expected, describe, { value, choices, ...spelling });
}

/** Its flag may be given more than once. */
export function list<Item>(item: Optional<Item>): Optional<readonly Item[]> {
  const schema = v.array((item as Field<Item>).schema);
  return { ...item, schema, expected: `a list, each item ${item.expected}`, isList: true };
}

const amount = v.pipe(v.number(), v.minValue(0));

/** In milliseconds, and on the command line with a unit. */
export function duration(describe: string, spelling?: Spelling): Optional<number> {
  const reader = { expected: 'a time such as 500ms, 30s or 2m', read: parseDuration };
  return field(amount, 'zero or more milliseconds', describe, { value: 'TIME', reader, ...spelling });
}

/** In bytes, and on the command line with a unit. */
export function size(describe: string): Optional<number> {
  const reader = { expected: 'a size such as 500MiB or 30GiB', read: parseSize };
  return field(amount, 'zero or more bytes', describe, { value: 'SIZE', reader });
}

export const WHOLE_NUMBER = {
  expected: 'a whole number',
  read: (word: string): number | undefined => (/^\d{1,15}$/.test(word) ? Number(word) : undefined),
};

/** The library may also say `Infinity`. */
export function count(describe: string, spelling?: Spelling): Optional<number> {
  const schema = v.union([v.pipe(amount, v.integer()), v.literal(Infinity)]);
  return field(schema, WHOLE_NUMBER.expected, describe, { value: 'N', reader: WHOLE_NUMBER, ...spelling });
}

export function abortSignal(describe: string): Optional<AbortSignal> {
  return field(v.instance(AbortSignal), 'an AbortSignal', describe, { flag: null });
}

/** A function that hears of something while the operation runs. If it returns a promise, that may be waited for. */
export function listener<Heard extends unknown[]>(describe: string): Optional<(...heard: Heard) => unknown> {
  const schema = v.custom<(...heard: Heard) => unknown>((value) => typeof value === 'function');
  return field(schema, 'a function', describe, { flag: null });
}

/** For a tool, whose schema is JSON and so has no `Infinity`. */
export function finiteCount(describe: string): Optional<number> {
  return field(v.pipe(v.number(), v.integer(), v.minValue(0)), WHOLE_NUMBER.expected, describe);
}
