import type { Flags } from './flags.js';

export interface ParsedWords {
  /** The operands. */
  _: (string | number)[];
  [flag: string]: unknown;
}

/**
 * Reads the usual command line, of operands, `--switch` and `--flag value`, as yargs would. Loading that takes a
 * tenth of a short command's time. Undefined for anything else, and for every mistake.
 */
export function parsePlainWords(flags: Flags, words: readonly string[]): ParsedWords | undefined {
  const parsed: ParsedWords = { _: [] };
  for (let index = 0; index < words.length; index += 1) {
    const word = words[index] ?? '';
    if (isPlain(word)) {
      parsed._.push(word);
      continue;
    }
    const name = word.slice(2);
    const flag = word.startsWith('--') && Object.hasOwn(flags, name) ? flags[name] : undefined;
    if (!flag || flag.greedy || flag.isValueOptional || name in parsed) return undefined;
    const value = flag.value ? (words[(index += 1)] ?? '') : true;
    if (value !== true && (!isPlain(value) || flag.choices?.includes(value) === false)) return undefined;
    parsed[name] = value;
  }
  return parsed;
}

function isPlain(word: string): boolean {
  return /^[^-"']/.test(word);
}
