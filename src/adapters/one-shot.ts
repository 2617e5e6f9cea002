import { basename } from 'node:path';
import type { Environment } from '../spec/expand.js';
import type { Task } from '../spec/types.js';
import { argvOf, commandsOf } from './commands.js';
import { recognise } from './recognise.js';
import { SCRIPT_FLAG, SHELL } from './shell-words.js';

/** Whether the task runs a coding agent for one job, which a second launch would do twice. */
export function runsOneShotCall({ program, adapter, env, profiles }: Task): boolean {
  if (!program || adapter === 'none') return false;
  const variables = new Map(env);
  const commands = stepsOf(argvOf(program, variables), variables);
  const named = commands.map((argv) => recognise({ argv }, null, undefined, profiles));
  const calls = named.some(Boolean)
    ? named
    : commands.slice(-1).map((argv) => recognise({ argv }, adapter, undefined, profiles));
  const last = calls.findLast(Boolean);
  if (!last?.adapter.arguments.isOneShot(last.args)) return false;
  // `claude --version` before a server starts is no job.
  return last === calls.at(-1) || calls.some((call) => call?.adapter.arguments.isModelJob(call.args));
}

/** The commands that `argv` comes down to, but for those in an endless loop, which make the task a service. */
function stepsOf(argv: string[], variables: Environment): string[][] {
  const shellAt = argv.findIndex((word) => SHELL.test(basename(word)));
  const flagAt = argv.findIndex((word, index) => index > shellAt && SCRIPT_FLAG.test(word));
  if (shellAt < 0 || flagAt < 0) return [argv];
  return commandsOf(argv[flagAt + 1] ?? '', variables).flatMap((command) =>
    command.isInEndlessLoop ? [] : stepsOf(command.argv, command.variables),
  );
}
