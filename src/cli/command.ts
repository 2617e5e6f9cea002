import type { Failure } from '../base/result.js';
import type { Arguments } from './arguments.js';

export interface Flag {
  /** Names the value in help, and says that the flag takes one. */
  value?: string;
  describe: string;
  alias?: string;
  /** May be given more than once. */
  repeats?: boolean;
  /** Takes all the words up to the next flag. */
  greedy?: boolean;
  required?: boolean;
  choices?: readonly string[];
}

export interface Result {
  schema: string;
  status: string;
}

export interface Command<Outcome extends Result = Result> {
  summary: string;
  /** As help shows them: `<id>` is required, `[id]` is not, and `...` takes the rest. */
  operands?: string[];
  flags?: Record<string, Flag>;
  run(args: Arguments): Promise<Outcome>;
  /** For people. Failures and `--json` are printed elsewhere. */
  print(result: Exclude<Outcome, Failure>, args: Arguments): void;
  /** For a command whose status does not decide it. */
  exitCode?(result: Exclude<Outcome, Failure>): number;
}

export function defineCommand<Outcome extends Result>(command: Command<Outcome>): Command {
  return command;
}

export const GLOBAL_FLAGS: Record<string, Flag> = {
  catalog: {
    value: 'DIR',
    describe: 'The catalog (default: $CATALOG, else ~/.local/state/tenure/default/catalog)',
  },
  host: { value: 'NAME', describe: 'The host (default: $TENURE_HOST, else the short hostname)' },
  json: { describe: 'Print one JSON document' },
  help: { alias: 'h', describe: 'Show help' },
  version: { describe: 'Show the version' },
};

export const LOCK_FLAG: Record<string, Flag> = {
  'lock-timeout': { value: 'TIME', describe: 'How long to wait for the writer lock (default: 30s)' },
};

export const TIMEOUT_FLAG: Record<string, Flag> = {
  timeout: { value: 'TIME', describe: 'How long to wait (default: 60s)' },
};

export const REASON_FLAG: Record<string, Flag> = {
  reason: { value: 'TEXT', describe: 'Why; kept in the spec' },
};

export const EDIT_FLAGS: Record<string, Flag> = {
  'expect-sha256': { value: 'HEX', describe: 'Only if the spec has this digest' },
  ...LOCK_FLAG,
};

export const INPUT_FLAGS: Record<string, Flag> = {
  spec: { value: 'FILE', describe: 'The spec; - is standard input' },
  bundle: { value: 'DIR', describe: 'A folder with agent.kdl and its assets' },
};

export const FOLLOW_FLAG: Record<string, Flag> = {
  follow: { alias: 'f', describe: 'Keep printing; with --json, one document a line' },
};

export const UNIT_FLAG: Record<string, Flag> = {
  name: { value: 'NAME', describe: 'Call the unit tenure-NAME.service, for a second catalog or host' },
};
