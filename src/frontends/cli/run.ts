import type { Result } from '../../operations/table/operation.js';
import { CONTEXT_FIELDS } from '../../operations/table/options.js';
import { perform } from '../../operations/table/perform.js';
import type { Arguments, Command } from './command.js';
import { flagsOf, GLOBAL_FLAGS } from './flags.js';
import { waitReporter } from './progress.js';

/** Calls a command's operation as the library would, with the options that its command line gives. */
export async function runCommand(name: string, command: Command, args: Arguments): Promise<Result> {
  const { operation } = command;
  const known = Object.entries(args).filter(([key]) => key in operation.input || key in CONTEXT_FIELDS);
  const options = {
    ...Object.fromEntries(known),
    ...(operation.events?.onWaiting && !args.json && { onWaiting: waitReporter() }),
    ...(await command.prepare?.(args)),
  };
  const caller = {
    environment: process.env,
    label: (key: string) => labelOf(command, key),
    shell: args.shellVariables,
  };
  return args.cluster
    ? abortBeforeDying((signal) =>
        perform(name, operation, { ...options, signal: options.signal ?? signal }, caller),
      )
    : perform(name, operation, options, caller);
}

/** A node goes on with a request until it is told otherwise, which an abort does at once. */
async function abortBeforeDying(run: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
  const dying = new AbortController();
  const die = (signal: NodeJS.Signals): void => {
    dying.abort();
    process.off(signal, die).kill(process.pid, signal);
  };
  // A command that listens already has an ending of its own.
  const fatal = ['SIGINT', 'SIGTERM', 'SIGHUP'].filter((signal) => process.listenerCount(signal) === 0);
  for (const signal of fatal) process.on(signal, die);
  try {
    return await run(dying.signal);
  } finally {
    for (const signal of fatal) process.off(signal, die);
  }
}

function labelOf(command: Command, key: string): string {
  const flag = Object.entries({ ...GLOBAL_FLAGS, ...flagsOf(command) }).find(([, one]) => one.key === key);
  return flag ? `--${flag[0]}` : `<${key}>`;
}
