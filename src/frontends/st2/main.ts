import { cacheCodeOf } from '../../base/build-info.js';
import { type Failure, toFailure } from '../../base/result.js';
import type { Variables } from '../../catalog/site.js';
import { ACTOR } from '../../operations/table/common-fields.js';
import { CONTEXT_FIELDS } from '../../operations/table/options.js';
import { readArguments } from '../cli/arguments.js';
import { splitCommandLine } from '../cli/command-name.js';
import type { Command } from '../cli/command.js';
import { flagsOf, hasSwitch } from '../cli/flags.js';
import { printError, writeOut } from '../cli/output.js';
import { runCommand } from '../cli/run.js';
import { ST2_COMMANDS } from './commands.js';

const COMMON_FLAGS = { as: ACTOR, catalog: { ...CONTEXT_FIELDS.catalog, alias: 'root' } };

/** The commands that st2's agents and hooks call, with its flags, output and exit codes. Any other is tenure's own. */
export async function runAsSt2(
  words: string[],
  runAsTenure: (words: string[], shell: Variables) => Promise<number>,
): Promise<number> {
  const shell = { ...process.env };
  if (!process.env.CATALOG && process.env.ST_ROOT) process.env.CATALOG = process.env.ST_ROOT;
  const end = words.includes('--') ? words.indexOf('--') : words.length;
  const renamed = words.map((word, index) =>
    index < end ? word.replace(/^--root(?==|$)/, '--catalog') : word,
  );
  // st2 takes the catalog as an operand of these two.
  if (/^(up|validate)$/.test(renamed[0] ?? '') && /^[^-]/.test(renamed[1] ?? ''))
    renamed.splice(1, 0, '--catalog');
  const { name, rest } = splitCommandLine(ST2_COMMANDS, renamed);
  const own = await ST2_COMMANDS.get(name)?.();
  if (!own) return runAsTenure(renamed, shell);

  const command: Command = { ...own, flags: { ...own.flags, ...COMMON_FLAGS } };
  try {
    if (hasSwitch(words.slice(0, end), flagsOf(command), '--help', '-h')) {
      const { commandHelp } = await import('../cli/help.js');
      writeOut(`${await commandHelp(`st2 ${name === 'ls' ? 'agents' : name}`, command)}\n`);
      return 0;
    }
    const args = readArguments(name, command, rest);
    cacheCodeOf(`st2 ${name}`);
    const result = await runCommand(name, command, args);
    if (result.status === 'error') return (printError(result as Failure), 1);
    command.print(result, args);
    return command.exitCode?.(result) ?? (['incomplete', 'invalid'].includes(result.status) ? 1 : 0);
  } catch (error) {
    const failure = toFailure('', error);
    printError(failure);
    return failure.code === 'usage' ? 2 : 1;
  }
}
