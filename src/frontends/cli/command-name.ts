import { GLOBAL_FLAGS } from './flags.js';

type Commands = ReadonlyMap<string, unknown>;

const ALIASES = new Map([['agents', 'ls']]);

export function isGroup(commands: Commands, name: string): boolean {
  return [...commands.keys()].some((known) => known.startsWith(`${name} `));
}

/** Takes the command's name out of a command line. Global flags may stand before and inside it. */
export function splitCommandLine(
  commands: Commands,
  words: readonly string[],
): { name: string; rest: string[] } {
  const rest: string[] = [];
  let name = '';
  let index = 0;
  for (
    ;
    index < words.length && words[index] !== '--' && (name === '' || isGroup(commands, name));
    index += 1
  ) {
    const word = words[index] ?? '';
    // After a command that is also a group, any other word is that command's own.
    const isGlobalFlag =
      word.startsWith('--') && Object.hasOwn(GLOBAL_FLAGS, word.slice(2).replace(/=.*/s, ''));
    const goesOn = commands.has(`${name} ${word}`) || isGroup(commands, `${name} ${word}`);
    if (commands.has(name) && !isGlobalFlag && !goesOn) break;
    if (!word.startsWith('-')) name = `${name} ${word}`.trim();
    else if (GLOBAL_FLAGS[word.slice(2)]?.value) rest.push(...words.slice(index, ++index + 1));
    else rest.push(word);
  }
  return { name: ALIASES.get(name) ?? name, rest: [...rest, ...words.slice(index)] };
}
