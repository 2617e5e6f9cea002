import { ENTRIES } from '../../operations/table/entry.js';
import { type Command, loadCommand } from './command.js';
import { operandsOf } from './flags.js';
import { parserFor } from './parse.js';

const WIDTH = Math.min(process.stdout.columns || 100, 100);

export function commandHelp(words: string, command: Command): Promise<string> {
  const usage = [words, '[flags]', ...operandsOf(command).map(({ operand }) => operand)].join(' ');
  return parserFor('', command)
    .wrap(WIDTH)
    .usage(`${usage}\n\n${command.operation.summary}.`)
    .epilogue('More: man tenure')
    .getHelp();
}

/** Help for one command, or a list of the commands whose names start with `name`. */
export async function helpFor(name: string): Promise<string> {
  if (ENTRIES.has(name)) return commandHelp(`tenure ${name}`, await loadCommand(name));
  const names = [...ENTRIES.keys()].filter((known) => name === '' || known.startsWith(`${name} `));
  const width = Math.max(...names.map((known) => known.length));
  const lines = await Promise.all(
    names.map(async (known) => `  ${known.padEnd(width)}  ${(await loadCommand(known)).operation.summary}`),
  );
  const flags = await parserFor(name)
    .wrap(WIDTH)
    .epilogue('More: tenure <command> --help, and man tenure')
    .getHelp();
  return `tenure <command> [flags]\n\nCommands:\n${lines.join('\n')}\n\n${flags}`;
}
