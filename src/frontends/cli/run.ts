import type { Variables } from '../../catalog/site.js';
import type { Result } from '../../operations/table/operation.js';
import { CONTEXT_FIELDS } from '../../operations/table/options.js';
import { perform } from '../../operations/table/perform.js';
import type { Arguments, Command } from './command.js';
import { flagsOf, GLOBAL_FLAGS, operandsOf } from './flags.js';
import { waitReporter } from './progress.js';

/** Calls a command's operation as the library would, with the options that its command line gives. */
export async function runCommand(
  name: string,
  command: Command,
  args: Arguments,
  environment: Variables = process.env,
): Promise<Result> {
  const { operation } = command;
  const known = Object.entries(args).filter(([key]) => key in operation.input || key in CONTEXT_FIELDS);
  const options = {
    ...Object.fromEntries(known),
    ...(operation.events?.onWaiting && !args.json && { onWaiting: waitReporter() }),
    ...(await command.prepare?.(args)),
  };
  return perform(name, operation, options, { environment, label: (key) => labelOf(command, key) });
}

function labelOf(command: Command, key: string): string {
  const flag = Object.entries({ ...GLOBAL_FLAGS, ...flagsOf(command) }).find(([, one]) => one.key === key);
  return flag ? `--${flag[0]}` : (operandsOf(command).find((one) => one.key === key)?.operand ?? key);
}
