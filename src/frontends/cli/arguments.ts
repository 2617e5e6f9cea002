import { isAdapterName } from '../../adapters/names.js';
import { TenureError } from '../../base/errors.js';
import { findProgram } from '../../platform/programs.js';
import type { Arguments, Command } from './command.js';
import { type Flag, type Flags, flagsOf, GLOBAL_FLAGS, operandsOf, programOperandOf } from './flags.js';
import { parseWords, usageError } from './parse.js';
import type { ParsedWords } from './plain-words.js';

/** Reads a command line into the values of the command's fields. */
export function readArguments(name: string, command: Command, words: string[]): Arguments {
  const parsed = parseWords(name, command, words);
  const cluster = aimsAtCluster(name, command, parsed);
  const takesProgram = operandsOf(command).at(-1)?.operand.includes('COMMAND');
  const doubt = takesProgram && doubtAboutCommand(flagsOf(command), words, parsed);
  if (doubt) throw usageError(name, doubt);

  const values: Record<string, unknown> = {};
  const typed: Record<string, string | undefined> = {};
  for (const [flagName, flag] of Object.entries({ ...GLOBAL_FLAGS, ...flagsOf(command) })) {
    const given = [parsed[flagName] ?? []].flat().map(String);
    if (given.length === 0 && flag.isRequired) throw usageError(name, `--${flagName} is required`);
    if (given.length > 1 && flag.value && !flag.isList)
      throw usageError(name, `--${flagName} is given more than once`);
    if (given.length === 0 || parsed[flagName] === false) continue;
    const read = given.map((word) => readValue(flagName, flag, word));
    values[flag.key] = flag.isList ? read : read[0];
    typed[flag.key] = given[0];
  }
  const [before, after] = [parsed._.map(String), ((parsed['--'] ?? []) as string[]).map(String)];
  const program = programOperandOf(command);
  if (program && after.length > 0) values[program.key] = after;
  const operands = program ? before : [...before, ...after];
  return { ...values, ...readOperands(name, command, operands), json: values.json === true, cluster, typed };
}

/** Without `--` before it, a program's name can pass for a flag's value, and the program's flags for tenure's. */
function doubtAboutCommand(flags: Flags, words: string[], parsed: ParsedWords): string | undefined {
  const end = words.includes('--') ? words.indexOf('--') : words.length;
  const loose = parsed._.map(String);
  if (loose.some((word, index) => word !== words[end - loose.length + index]))
    return `A flag comes after ${JSON.stringify(loose[0])}, and may be meant for it. Put tenure's flags first, then --, then the command`;
  if (end < words.length - 1 && loose.length === 0) return undefined;

  for (const [name, { isValueOptional }] of Object.entries(flags)) {
    const value = words.find((_, index) => index < end && words[index - 1] === `--${name}`);
    if (!isValueOptional || !value || value !== parsed[name]) continue;
    // A coding agent may not be installed yet.
    if (isAdapterName(value) || findProgram(value, process.env.PATH, process.cwd()))
      return `${JSON.stringify(value)} may be the value of --${name}, or the command. Write --${name}=${value} for the one, or --${name} -- ${value} for the other`;
  }
  return undefined;
}

function readValue(flagName: string, { value, reader }: Flag, word: string): unknown {
  if (!reader) return value ? word : true;
  const read = reader.read(word);
  if (read !== undefined) return read;
  throw new TenureError('usage', `--${flagName} takes ${reader.expected}, not ${JSON.stringify(word)}.`);
}

/** An optional operand takes a word only if enough are left for the required ones. */
function readOperands(name: string, command: Command, words: string[]): Record<string, unknown> {
  const program = programOperandOf(command);
  const fields = operandsOf(command).filter(({ key }) => key !== program?.key);
  const needed = fields.filter(({ operand }) => !operand.startsWith('['));
  const missing = needed[words.length];
  if (missing) throw usageError(name, `${missing.operand} is missing`);

  const values: Record<string, unknown> = {};
  const left = [...words];
  let spare = words.length - needed.length;
  for (const field of fields)
    if (needed.includes(field) || spare-- > 0)
      values[field.key] = field.isList ? left.splice(0) : left.shift();
  const remedy = program ? '. Put the task in quotes, and a program after --' : '';
  if (left.length > 0) throw usageError(name, `${JSON.stringify(left[0])} was not expected${remedy}`);
  return values;
}

/** A catalog that is named beats the variable. */
function aimsAtCluster(name: string, { operation }: Command, parsed: ParsedWords): boolean {
  const { onCluster, insteadOnCluster } = operation;
  const isFlagged = parsed.cluster === true;
  const isAimed = isFlagged || (onCluster !== 'no-site' && parsed.catalog === undefined && isClusterSet());
  if (!isAimed || (onCluster !== 'local-only' && onCluster !== 'no-site')) return isAimed;
  const remedy = isFlagged ? 'leave out --cluster' : 'name a catalog with --catalog, or unset TENURE_CLUSTER';
  const instead = insteadOnCluster ? ` On a cluster, use: tenure --cluster ${insteadOnCluster} ID` : '';
  throw new TenureError('usage', `tenure ${name} is local only; ${remedy}.${instead}`);
}

function isClusterSet(): boolean {
  const value = process.env.TENURE_CLUSTER || '0';
  if (value === '0' || value === '1') return value === '1';
  throw new TenureError('usage', `TENURE_CLUSTER is ${JSON.stringify(value)}; set it to 1 or 0.`);
}
