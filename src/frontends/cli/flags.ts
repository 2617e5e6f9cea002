import { type Field, type Fields, toggle } from '../../operations/table/fields.js';
import { CONTEXT_FIELDS } from '../../operations/table/options.js';
import type { Command } from './command.js';

/** A field, with the key that it has among the options. */
export type Flag = Field & { key: string };
/** By the names that follow `--`. */
export type Flags = Record<string, Flag>;

function toFlags(fields: Fields): Flags {
  const flags = Object.entries(fields).filter(([, { flag, operand }]) => flag !== null && !operand);
  return Object.fromEntries(flags.map(([key, field]) => [field.flag ?? flagName(key), { ...field, key }]));
}

/** The unit goes, since the command line takes it with the value. */
function flagName(key: string): string {
  return key.replace(/(Ms|Bytes)$/, '').replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
}

export const GLOBAL_FLAGS = toFlags({
  ...CONTEXT_FIELDS,
  json: toggle('Print one JSON document'),
  help: toggle('Show help', { alias: 'h' }),
  version: toggle('Show the version'),
});

/** A command's own, without the global ones. */
export function flagsOf({ operation, flags }: Pick<Command, 'operation' | 'flags'>): Flags {
  return { ...toFlags(operation.input), ...toFlags(flags ?? {}) };
}

export function operandsOf({ operation }: Pick<Command, 'operation'>): (Flag & { operand: string })[] {
  return Object.entries(operation.input).flatMap(([key, field]) =>
    field.operand ? { ...field, key, operand: field.operand } : [],
  );
}

/** The operand that takes all the words after `--`, and no others. */
export function programOperandOf(command: Pick<Command, 'operation'>): Flag | undefined {
  return operandsOf(command).find(({ operand }) => operand === '[-- PROGRAM...]');
}

/** Options whose values are the same on the command line, which a time or a size is not. */
export type Spellable = Record<string, string | boolean | readonly string[] | undefined>;

/** The words after a command's name that give it these options. */
export function toWords(operation: Command['operation'], options: Spellable): string[] {
  const valuesOf = ({ key }: Flag): string[] =>
    options[key] === false ? [] : [options[key] ?? []].flat().map(String);
  const flags = Object.entries({ ...GLOBAL_FLAGS, ...flagsOf({ operation }) }).flatMap(([name, flag]) =>
    valuesOf(flag).map((value) => (flag.value ? `--${name}=${value}` : `--${name}`)),
  );
  return [...flags, '--', ...operandsOf({ operation }).flatMap(valuesOf)];
}

/** Not where text is due, or `-m "$body"` could end in help, with nothing sent and an exit code of 0. */
export function hasSwitch(words: string[], flags: Flags, ...spellings: string[]): boolean {
  const takeText = Object.entries(flags).flatMap(([name, { value, alias }]) =>
    value === 'TEXT' ? [`--${name}`, `-${alias}`] : [],
  );
  return words.some((word, index) => spellings.includes(word) && !takeText.includes(words[index - 1] ?? ''));
}

export const FOLLOW = toggle('Keep printing; with --json, one document a line', { alias: 'f' });
