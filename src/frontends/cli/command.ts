import type { Failure } from '../../base/result.js';
import type { Variables } from '../../catalog/site.js';
import type { Fields, NoFields, Values } from '../../operations/table/fields.js';
import type { Operation, Outcome } from '../../operations/table/operation.js';
import type { Options } from '../../operations/table/options.js';

/** A command line, read: the operation's input, the flags that only the command line has, and the global ones. */
export type Arguments<Input = Fields, Own = NoFields> = Values<Input & Own> & {
  json: boolean;
  cluster: boolean;
  /** The variables of the shell that ran it, if its output is for a person. */
  shellVariables?: Variables | undefined;
  /** Each flag's value as it was typed, for a command that is shown to the user. */
  typed: Partial<Record<keyof Input, string>>;
};

/** What the command line adds to an operation. Usually that is only `print`. */
export interface Text<Input = Fields, Events = Fields, Answered = Outcome, Own = Fields> {
  /** Flags that concern only the command line, such as where the text comes from. */
  flags?: Own;
  /** Gives the options that no flag holds: standard input, listeners, a signal. */
  prepare?(
    args: Arguments<Input, Own>,
  ): Partial<Options<Input, Events>> | Promise<Partial<Options<Input, Events>>>;
  /** For people. Failures and `--json` are printed elsewhere. */
  print(result: Exclude<Answered, Failure>, args: Arguments<Input, Own>): void;
  /** For a command whose status does not decide it. */
  exitCode?(result: Exclude<Answered, Failure>): number | undefined;
}

export interface Command extends Text {
  operation: Operation;
}

/** Infers the types, so that `prepare` and `print` can ask for no flag that the command lacks. */
export function defineCommand<Input, Events, Answered extends Outcome, Own extends Fields = NoFields>(
  operation: Operation<Input, Events, Answered>,
  text: Text<Input, Events, Answered, Own>,
): Command {
  return { operation, ...text } as unknown as Command;
}

/** The text of `agent show` is in text/agent-show.ts. The build takes in all of that folder. */
export async function loadCommand(name: string): Promise<Command> {
  return ((await import(`./text/${name.replaceAll(' ', '-')}.ts`)) as { default: Command }).default;
}
