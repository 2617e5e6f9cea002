import { basename } from 'node:path';
import { shellCommand } from '../base/text.js';
import { type Environment, expand } from '../spec/expand.js';
import type { Pairs, Program, Task } from '../spec/types.js';
import type { Adapter, Call } from './adapter.js';
import { adapterNamed, ADAPTERS } from './adapters.js';
import { fieldsOf, simpleCommands, type Word } from './shell-words.js';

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
  /** False if `args` may not be what the program gets: they are a wrapper's, or only a shell can tell them. */
  isExact: boolean;
  /** A `while` or `until` loop may call it again and again. */
  isInLoop: boolean;
  /** What the command sets for this program alone. */
  assignments: Pairs;
  /** The task's whole `argv` with more arguments for the program, and without those of `args` at `dropped`. */
  withArguments(added: string[], dropped?: number[]): string[];
  /** An `argv` that prints the program's help, and runs no other part of the task. */
  helpArgv: string[];
}

/** `program` is expanded already, if it is to be run. `variables` are those that a shell would put into a `command`. */
export function recognise(
  program: Program,
  declared: Task['adapter'],
  variables: Environment = new Map(),
): AgentCall | undefined {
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
    if (adapter)
      return toCall(program, variables, adapter, named !== undefined || isPlain, words, at + 1, at + 1);
    // The program is inside a script, as in `sh -c "codex"`, where no argument from outside would reach it.
    const script = isLaunched && words.find((_, index) => /^-[a-z]*c$/.test(words[index - 1]?.text ?? ''));
    const inner =
      script && /sh$/.test(words[first]?.text ?? '')
        ? recognise({ command: script.text }, named ? declared : 'none', variables)
        : undefined;
    if (script && inner)
      return 'argv' in program ? inScript(program.argv, script.start, inner) : { ...inner, isAdapted: false };
  }
  // A wrapper's own arguments come first, and it passes the rest on.
  const last = commands.at(-1);
  return named && last && toCall(program, variables, named, true, last, programIndex(last) + 1, last.length);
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
  variables: Environment,
  adapter: Adapter,
  isAdapted: boolean,
  words: Word[],
  argsAt: number,
  addAt: number,
): AgentCall {
  const start = words[0]?.start ?? 0;
  const end = words[addAt - 1]?.end ?? 0;
  const assigned = words.slice(0, argsAt).filter(({ text }) => ASSIGNMENT.test(text));
  const own = words.slice(argsAt).map((word) => {
    const fields =
      'argv' in program ? [word.text] : fieldsOf(program.command.slice(word.start, word.end), variables);
    return { ...word, fields: Array.isArray(fields) ? fields : [word.text], isCounted: fields !== 'any' };
  });
  return {
    adapter,
    isAdapted,
    args: own.flatMap(({ fields }) => fields),
    isExact: argsAt === addAt && own.every(({ isCounted }) => isCounted),
    isInLoop:
      'command' in program &&
      simpleCommands(program.command).some(([first]) => /^(while|until)$/.test(first?.text ?? '')),
    assignments: assigned.map(({ text }) => [
      text.slice(0, text.indexOf('=')),
      text.slice(text.indexOf('=') + 1),
    ]),
    withArguments(added, dropped = []) {
      let index = 0;
      const edits = own.flatMap(({ start, end, fields }) => {
        const kept = fields.filter(() => !dropped.includes(index++));
        return kept.length < fields.length ? { start, end, words: kept } : [];
      });
      if (added.length > 0) edits.push({ start: end, end, words: added });
      // From the right, so that no edit moves the place of another.
      edits.sort((a, b) => b.start - a.start || b.end - a.end);
      if ('argv' in program)
        return edits.reduce(
          (argv, edit) => argv.toSpliced(edit.start, edit.end - edit.start, ...edit.words),
          program.argv,
        );
      return inShell(
        edits.reduce(
          (text, edit) =>
            `${text.slice(0, edit.start)} ${shellCommand(...edit.words)}${text.slice(edit.end)}`,
          program.command,
        ),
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
    withArguments: (added, dropped) => withScript(inner.withArguments(added, dropped)),
    helpArgv: withScript(inner.helpArgv),
  };
}

export function inShell(command: string): string[] {
  return ['/bin/sh', '-c', command];
}

export function recogniseTask({ program, adapter }: Task): AgentCall | undefined {
  return program ? recognise(program, adapter) : undefined;
}

/** Whether the task runs a coding agent for one job. A script that calls it in an endless loop is a service. */
export function runsOneShotCall({ program, adapter, env }: Task): boolean {
  if (!program || adapter === 'none') return false;
  const variables = new Map(env);
  const words = 'argv' in program ? program.argv.map((word) => expand(word, variables)) : undefined;
  const call = recognise(words ? { argv: words } : program, adapter, variables);
  return !!call && !call.isInLoop && call.adapter.isOneShot(call.args);
}

/** The call as the program will see it, with what its adapter adds if it has one. */
export function isolated(call: AgentCall, environment: Environment): Call {
  const own = { args: call.args, environment: new Map([...environment, ...call.assignments]) };
  if (!call.isAdapted) return own;
  const { flags, variables } = call.adapter.isolation(own);
  return { args: [...flags, ...own.args], environment: new Map([...variables, ...own.environment]) };
}
