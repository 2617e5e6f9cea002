import yargs, { type Argv, type Options } from 'yargs';
import { TenureError } from '../../base/errors.js';
import { shellQuote } from '../../base/text.js';
import type { Command } from './command.js';
import { type Flag, type Flags, flagsOf, GLOBAL_FLAGS, operandsOf, programOperandOf } from './flags.js';
import { type ParsedWords, parsePlainWords } from './plain-words.js';

function toOptions(flags: Flags, group: string): Record<string, Options> {
  const entries = Object.entries(flags).map(([name, flag]): [string, Options] => [
    name,
    {
      group,
      describe: flag.value ? `${flag.value}: ${flag.describe}` : flag.describe,
      alias: flag.alias,
      choices: flag.choices,
      type: flag.value ? 'string' : 'boolean',
      // Without nargs, a switch would swallow a following "true" or "false".
      ...(flag.greedy
        ? { array: true, requiresArg: true }
        : flag.isValueOptional
          ? {}
          : { nargs: flag.value ? 1 : 0 }),
    },
  ]);
  return Object.fromEntries(entries);
}

/** Only the command that was asked for is built. Operands bypass yargs, which would reread them as flags. */
export function parserFor(name: string, command?: Command): Argv {
  // @types/yargs does not know this method yet.
  const base = yargs() as Argv & { usageConfiguration(settings: object): Argv };
  const own = command ? flagsOf(command) : {};
  const shared = Object.entries(GLOBAL_FLAGS).filter(([flag]) => !own[flag]);
  return base
    .usageConfiguration({ 'hide-types': true })
    .scriptName('tenure')
    .detectLocale(false)
    .help(false)
    .version(false)
    .exitProcess(false)
    .parserConfiguration({
      'boolean-negation': false,
      'camel-case-expansion': false,
      'dot-notation': false,
      'parse-numbers': false,
      'parse-positional-numbers': false,
      'populate--': true,
    })
    .options(toOptions(own, 'Flags:'))
    .options(toOptions(Object.fromEntries(shared), 'Global flags:'))
    .strictOptions()
    .fail((message) => {
      throw usageError(name, message.replace(/\s*\n\s*/g, ' '));
    });
}

export function usageError(name: string, problem: string): TenureError {
  return new TenureError('usage', `${problem.replace(/\.$/, '')}. See: ${`tenure ${name}`.trim()} --help`);
}

/** yargs strips the quotes from --flag="value", but not from a value that is a word of its own. */
function protectQuotes(words: string[]): string[] {
  const end = words.includes('--') ? words.indexOf('--') : words.length;
  return words.flatMap(
    (word, index) => (index < end && /^(--[\w-]+)=(["'].*)$/s.exec(word)?.slice(1)) || word,
  );
}

/** yargs would not take text that starts with a dash, such as a list in Markdown, for a flag's value. */
function joinText(words: string[], flags: [string, Flag][], known: string[]): string[] {
  const joined: string[] = [];
  for (const word of words) {
    const last = joined.at(-1);
    const isLast = ([name, { alias }]: [string, Flag]): boolean =>
      last === `--${name}` || last === `-${alias}`;
    const [name, flag] = (/^-\D/s.test(word) && word !== '--' && flags.find(isLast)) || [];
    const isText =
      flag?.value === 'TEXT' && !known.includes(word.replace(/=.*/s, '')) && !joined.includes('--');
    if (isText) joined[joined.length - 1] = `--${name}=${word}`;
    else joined.push(word);
  }
  return joined;
}

export function parseWords(name: string, command: Command, words: string[]): ParsedWords {
  if (!programOperandOf(command)) return parseFlags(name, command, words);
  // Here `--` is the program's, so text that starts with a dash is told from a flag by its spaces. No word holds a NUL.
  const end = words.includes('--') ? words.indexOf('--') : words.length;
  const marked = words.map((word, index) =>
    index < end && /^(?!--[\w-]+=)-.*\s/s.test(word) ? `\0${word}` : word,
  );
  const parsed = parseFlags(name, command, marked);
  return { ...parsed, _: parsed._.map((word) => String(word).replace(/^\0/, '')) };
}

/** yargs reads text that starts with a dash as a row of unknown flags, and lists its letters. */
function parseFlags(name: string, command: Command, words: string[]): ParsedWords {
  const all = { ...GLOBAL_FLAGS, ...flagsOf(command) };
  const plain = parsePlainWords(all, words);
  if (plain) return plain;
  const flags = Object.entries(all);
  const known = flags.flatMap(([flag, { alias }]) => [`--${flag}`, `-${alias ?? `-${flag}`}`]);
  try {
    return parserFor(name, command).parseSync(joinText(protectQuotes(words), flags, known));
  } catch (error) {
    const beforeEnd = words.slice(0, words.includes('--') ? words.indexOf('--') : undefined);
    const odd = beforeEnd.find((word) => /^-\D/s.test(word) && !known.includes(word.replace(/=.*/s, '')));
    if (odd === undefined || !operandsOf(command).some(({ operand }) => operand.includes('TEXT')))
      throw error;
    const example = `tenure ${name} TASK [flags] -- ${shellQuote(odd)}`;
    throw usageError(
      name,
      `${JSON.stringify(odd)} is no flag. Text that starts with a dash goes last, after --: ${example}`,
    );
  }
}
