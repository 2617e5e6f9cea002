import { isAdapterName } from '../../adapters/names.js';
import { findProgram } from '../../platform/programs.js';
import type { Flags } from './flags.js';
import type { ParsedWords } from './parse.js';

/** Without `--` before it, a program's name can pass for a flag's value, and the program's flags for tenure's. */
export function doubtAboutCommand(flags: Flags, words: string[], parsed: ParsedWords): string | undefined {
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
