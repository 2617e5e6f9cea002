import { parserFor } from './parse.js';
import { COMMANDS, loadCommand } from './registry.js';

const WIDTH = Math.min(process.stdout.columns || 100, 100);

/** Help for one command, or a list of the commands whose names start with `name`. */
export async function helpFor(name: string): Promise<string> {
  if (COMMANDS.has(name)) {
    const command = await loadCommand(name);
    const usage = ['tenure', name, '[flags]', ...(command.operands ?? [])].join(' ');
    return parserFor(name, command)
      .wrap(WIDTH)
      .usage(`${usage}\n\n${command.summary}.`)
      .epilogue('More: man tenure')
      .getHelp();
  }
  const names = [...COMMANDS.keys()].filter((known) => name === '' || known.startsWith(`${name} `));
  const width = Math.max(...names.map((known) => known.length));
  const lines = await Promise.all(
    names.map(async (known) => `  ${known.padEnd(width)}  ${(await loadCommand(known)).summary}`),
  );
  const flags = await parserFor(name)
    .wrap(WIDTH)
    .epilogue('More: tenure <command> --help, and man tenure')
    .getHelp();
  return `tenure <command> [flags]\n\nCommands:\n${lines.join('\n')}\n\n${flags}`;
}
