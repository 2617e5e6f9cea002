import { ENTRIES, type Section, SECTIONS } from '../../operations/table/entry.js';
import { type Command, loadCommand } from './command.js';
import { operandsOf } from './flags.js';
import { parserFor } from './parse.js';

const WIDTH = Math.min(process.stdout.columns || 100, 100);
const USAGE = 'tenure <command> [flags]';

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
  const members = SECTIONS.flatMap(({ commands }) => commands).filter((one) => one.startsWith(`${name} `));
  if (ENTRIES.has(name)) {
    const related = members.length > 0 ? [describeSection({ title: 'Commands', commands: members })] : [];
    return (await Promise.all([commandHelp(`tenure ${name}`, await loadCommand(name)), ...related])).join(
      '\n\n',
    );
  }
  const sections = name === '' ? SECTIONS : [{ title: 'Commands', commands: members }];
  const flags = await parserFor(name)
    .wrap(WIDTH)
    .epilogue('More: tenure <command> --help, and man tenure')
    .getHelp();
  return [USAGE, ...(await Promise.all(sections.map(describeSection))), flags].join('\n\n');
}

/** For a bare `tenure`. Only the first section has summaries, so that it does not scroll out of sight. */
export async function overview(): Promise<string> {
  const others = SECTIONS.slice(1).map(({ title, commands }): Row => {
    const shorten = (name: string): string => {
      const [group] = name.split(' ');
      return commands.some((other) => other !== name && other.split(' ')[0] === group) ? `${group}` : name;
    };
    return [title, [...new Set(commands.map(shorten))].join(', ')];
  });
  const everyday = await Promise.all(SECTIONS.slice(0, 1).map(describeSection));
  return [USAGE, ...everyday, `${describeRows('More', others)}\n`].join('\n\n');
}

type Row = [name: string, text: string];

async function describeSection({ title, commands }: Section): Promise<string> {
  const rows = commands.map(async (name): Promise<Row> => [
    name,
    (await loadCommand(name)).operation.summary,
  ]);
  return describeRows(title, await Promise.all(rows));
}

function describeRows(title: string, rows: Row[]): string {
  const width = Math.max(...rows.map(([name]) => name.length));
  return [`${title}:`, ...rows.map(([name, text]) => `  ${name.padEnd(width)}  ${text}`)].join('\n');
}
