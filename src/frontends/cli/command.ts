import type { Failure } from '../../base/result.js';
import type { Arguments } from './arguments.js';
import type { Flags, NoFlags } from './flags.js';

export interface Result {
  schema: string;
  status: string;
}

export interface Command<Outcome extends Result = Result, Own extends Flags = Flags> {
  summary: string;
  /** As help shows them: `<id>` is required, `[id]` is not, and `...` takes the rest. */
  operands?: string[];
  flags?: Own;
  /** By default a catalog alone. `cluster` is set from cluster/reach.ts; `anywhere` needs neither. */
  reach?: 'cluster' | 'anywhere';
  run(args: Arguments<Own>, commands: Commands): Promise<Outcome>;
  /** For people. Failures and `--json` are printed elsewhere. */
  print(result: Exclude<Outcome, Failure>, args: Arguments<Own>): void;
  /** For a command whose status does not decide it. */
  exitCode?(result: Exclude<Outcome, Failure>): number | undefined;
}

/** Infers the flags' names and types, so that `run` and `print` can ask for no others. */
export function defineCommand<Outcome extends Result, const Own extends Flags = NoFlags>(
  command: Command<Outcome, Own>,
): Command {
  return command as unknown as Command;
}

/** Every command by name. Each is loaded only when asked for, which keeps start-up short. */
export type Commands = ReadonlyMap<string, () => Promise<{ default: Command }>>;
