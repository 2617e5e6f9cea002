import { basename } from 'node:path';
import { shellCommand } from '../base/text.js';
import type { Environment } from '../spec/expand.js';
import type { Pairs, Program, Task } from '../spec/types.js';
import type { Adapter, Call } from './adapter.js';
import { adapterNamed, ADAPTERS } from './adapters.js';
import { simpleCommands, type Word } from './shell-words.js';

/** These run the program that a later word names. */
const LAUNCHERS =
  /^(env|nice|nohup|setsid|stdbuf|timeout|ionice|npx|bunx|pnpx|pnpm|npm|yarn|direnv|mise|nix|node|(ba|da|z)?sh|then|else|do|\{)$/;
const ASSIGNMENT = /^[A-Za-z_]\w*=/;

/** A coding agent in a task's `argv` or `command`. */
export interface AgentCall {
  adapter: Adapter;
  /** False if the task only appears to run it, in a way that tenure adds nothing to. */
  isAdapted: boolean;
  /** The user's own. */
  args: string[];
  /** What the command sets for this program alone. */
  assignments: Pairs;
  /** The task's whole `argv` with more arguments for the program. */
  withArguments(added: string[]): string[];
  /** An `argv` that prints the program's help, and runs no other part of the task. */
  helpArgv: string[];
}

/** `program` is expanded already, if it is to be run. */
export function recognise(program: Program, declared: Task['adapter']): AgentCall | undefined {
  const commands =
    'command' in program
      ? simpleCommands(program.command)
      : [program.argv.map((text, index) => ({ text, start: index, end: index + 1 }))];
  const named = declared === null || declared === 'none' ? undefined : ADAPTERS[declared];

  for (const words of commands.toReversed()) {
    const first = programIndex(words);
    const isLaunched = named !== undefined || LAUNCHERS.test(basename(words[first]?.text ?? ''));
    const at = words.findIndex(({ text }, index) => {
      const adapter = ASSIGNMENT.test(text) ? undefined : adapterNamed(text);
      return (
        (index === first || (index > first && isLaunched && !isValueOfOption(words, index))) &&
        adapter &&
        adapter === (named ?? adapter)
      );
    });
    const adapter = adapterNamed(words[at]?.text ?? '');
    const isPlain = declared === null && commands.length === 1 && at === first;
    if (adapter) return toCall(program, adapter, named !== undefined || isPlain, words, at + 1, at + 1);
    // The program is inside a script, as in `sh -c "codex"`, where no argument from outside would reach it.
    const script = isLaunched && words.find((_, index) => /^-[a-z]*c$/.test(words[index - 1]?.text ?? ''));
    const inner =
      script && /sh$/.test(words[first]?.text ?? '')
        ? recognise({ command: script.text }, named ? declared : 'none')
        : undefined;
    if (script && inner)
      return 'argv' in program ? inScript(program.argv, script.start, inner) : { ...inner, isAdapted: false };
  }
  // A wrapper's own arguments come first, and it passes the rest on.
  const last = commands.at(-1);
  return named && last && toCall(program, named, true, last, programIndex(last) + 1, last.length);
}

function programIndex(words: Word[]): number {
  return words.findIndex(({ text }) => text !== 'exec' && !ASSIGNMENT.test(text));
}

/** As in `./wrapper --name claude`. The flags of npx take no value. */
function isValueOfOption(words: Word[], index: number): boolean {
  return /^--?(?!y$|yes$|$|-$)[\w-]+$/.test(words[index - 1]?.text ?? '');
}

function toCall(
  program: Program,
  adapter: Adapter,
  isAdapted: boolean,
  words: Word[],
  argsAt: number,
  addAt: number,
): AgentCall {
  const start = words[0]?.start ?? 0;
  const end = words[addAt - 1]?.end ?? 0;
  const assigned = words.slice(0, argsAt).filter(({ text }) => ASSIGNMENT.test(text));
  return {
    adapter,
    isAdapted,
    args: words.slice(argsAt).map(({ text }) => text),
    assignments: assigned.map(({ text }) => [
      text.slice(0, text.indexOf('=')),
      text.slice(text.indexOf('=') + 1),
    ]),
    withArguments(added) {
      if ('argv' in program) return program.argv.toSpliced(end, 0, ...added);
      const { command } = program;
      return inShell(
        added.length === 0
          ? command
          : `${command.slice(0, end)} ${shellCommand(...added)}${command.slice(end)}`,
      );
    },
    helpArgv:
      'argv' in program
        ? [...program.argv.slice(0, end), '--help']
        : inShell(`${program.command.slice(start, end)} --help`),
  };
}

function inScript(argv: string[], index: number, inner: AgentCall): AgentCall {
  const withScript = (shellArgv: string[]): string[] => argv.with(index, shellArgv.at(-1) ?? '');
  return {
    ...inner,
    withArguments: (added) => withScript(inner.withArguments(added)),
    helpArgv: withScript(inner.helpArgv),
  };
}

export function inShell(command: string): string[] {
  return ['/bin/sh', '-c', command];
}

export function recogniseTask({ program, adapter }: Task): AgentCall | undefined {
  return program ? recognise(program, adapter) : undefined;
}

/** The call as the program will see it, with what its adapter adds if it has one. */
export function isolated(call: AgentCall, environment: Environment): Call {
  const own = { args: call.args, environment: new Map([...environment, ...call.assignments]) };
  if (!call.isAdapted) return own;
  const { flags, variables } = call.adapter.isolation(own);
  return { args: [...flags, ...own.args], environment: new Map([...variables, ...own.environment]) };
}
