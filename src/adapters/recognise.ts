import { basename } from 'node:path';
import { shellCommand } from '../base/text.js';
import type { Environment } from '../spec/expand.js';
import type { Pairs, Program, Task } from '../spec/types.js';
import type { Adapter, Call } from './adapter.js';
import { adapterNamed, adaptersWith } from './adapters.js';
import {
  ASSIGNMENT,
  assignmentsIn,
  fieldsOf,
  inShell,
  SCRIPT_FLAG,
  SHELL,
  simpleCommands,
  type Word,
} from './shell-words.js';

/** These run the program that a later word names, and pass its arguments on. */
const PREFIXES = /^(env|nice|nohup|stdbuf|timeout|ionice|npx|bunx|pnpx|direnv)$/;
/** These may run it too, but may do something else with its name, or wait when it is asked for its help. */
const LAUNCHERS =
  /^(setsid|flock|sudo|doas|time|taskset|chrt|xargs|xvfb-run|pnpm|npm|yarn|uv|mise|nix|dotenv|op|doppler|node)$/;
const KEYWORDS = /^(if|then|elif|else|while|until|do|!|\{)$/;

/** A coding agent in a task's `argv` or `command`. */
export interface AgentCall {
  adapter: Adapter;
  /** False if the task only appears to run it, in a way that tenure adds nothing to. */
  isAdapted: boolean;
  /** What names the program, or its wrapper. */
  word: string;
  /** The user's own. */
  args: string[];
  /** False if `args` may not be what the program gets: they are a wrapper's, or only a shell can tell them. */
  isExact: boolean;
  /** The indexes of those of `args` that only a shell can tell. */
  unknownAt: number[];
  /** The program that the task runs in its place, and that passes `args` on. */
  wrapper?: string | undefined;
  /** The task runs nothing else, before it or round it. */
  isPlain: boolean;
  /** What the command sets for this program alone. */
  assignments: Pairs;
  /**
   * The task's whole `argv` with more arguments for the program, without those of `args` at `dropped`, and without the
   * `assignments` to the variables in `unassigned`.
   */
  withArguments(added: string[], dropped?: number[], unassigned?: string[]): string[];
  /** An `argv` that prints the program's help, and runs no other part of the task. */
  helpArgv: string[];
}

/** `program` is expanded already, if it is to be run. `variables` are those that a shell would put into a `command`. */
export function recognise(
  program: Program,
  declared: Task['adapter'],
  variables: Environment = new Map(),
  profiles?: Task['profiles'],
): AgentCall | undefined {
  const adapters = adaptersWith(profiles);
  const commands =
    'command' in program
      ? simpleCommands(program.command)
      : [program.argv.map((text, index) => ({ text, start: index, end: index + 1 }))];
  const named = adapters.find(({ name }) => name === declared);

  for (const words of commands.toReversed()) {
    const first = programIndex(words);
    const launcher = basename(words[first]?.text ?? '');
    const isLaunched =
      named !== undefined || [PREFIXES, LAUNCHERS, SHELL].some((names) => names.test(launcher));
    const at = words.findIndex(({ text }, index) => {
      const adapter = ASSIGNMENT.test(text) ? undefined : adapterNamed(text, adapters);
      return (
        (index === first || (index > first && isLaunched && !isValueOfOption(words, index))) &&
        adapter &&
        adapter === (named ?? adapter)
      );
    });
    const adapter = adapterNamed(words[at]?.text ?? '', adapters);
    if (adapter) {
      const isPlain = commands.length === 1 && at === first;
      const call = toCall(program, variables, adapter, words, at + 1, at + 1);
      if (named === undefined && adapter.arguments.has(call.args, 'namesake')) continue;
      // A call that ends by itself may be only a step on the way to another program.
      const isSure =
        isPlain || ((at === first || PREFIXES.test(launcher)) && !adapter.arguments.isOneShot(call.args));
      return { ...call, isPlain, isAdapted: named !== undefined || (declared === null && isSure) };
    }
    // The program is inside a script, as in `sh -c "codex"`, where no argument from outside would reach it.
    const script = isLaunched && words.find((_, index) => SCRIPT_FLAG.test(words[index - 1]?.text ?? ''));
    const inner =
      script && /sh$/.test(launcher)
        ? recognise({ command: script.text }, declared, variables, profiles)
        : undefined;
    if (script && inner)
      return 'argv' in program
        ? inScript(program.argv, script.start, inner)
        : { ...inner, isPlain: false, isAdapted: false };
  }
  // A wrapper's own arguments come first, and it passes the rest on.
  const last = commands.at(-1);
  if (!named || !last) return undefined;
  const at = programIndex(last);
  const call = toCall(program, variables, named, last, at + 1, last.length);
  return { ...call, wrapper: last[at]?.text, isPlain: false, isAdapted: true };
}

function programIndex(words: Word[]): number {
  return words.findIndex(({ text }) => text !== 'exec' && !KEYWORDS.test(text) && !ASSIGNMENT.test(text));
}

/** As in `./wrapper --name claude`. The flags of npx take no value. */
function isValueOfOption(words: Word[], index: number): boolean {
  return /^--?(?!y$|yes$|$|-$)[\w-]+$/.test(words[index - 1]?.text ?? '');
}

function toCall(
  program: Program,
  variables: Environment,
  adapter: Adapter,
  words: Word[],
  argsAt: number,
  addAt: number,
): Omit<AgentCall, 'isAdapted' | 'isPlain'> {
  const start = words.find(({ text }) => !KEYWORDS.test(text))?.start ?? 0;
  const end = words[addAt - 1]?.end ?? 0;
  const own = words.slice(argsAt).map((word) => {
    const fields =
      'argv' in program ? [word.text] : fieldsOf(program.command.slice(word.start, word.end), variables);
    const isKnown = Array.isArray(fields);
    return { ...word, fields: isKnown ? fields : [word.text], isKnown, isCounted: fields !== 'any' };
  });
  return {
    adapter,
    word: words[argsAt - 1]?.text ?? '',
    args: own.flatMap(({ fields }) => fields),
    isExact: argsAt === addAt && own.every(({ isCounted }) => isCounted),
    unknownAt: own
      .flatMap(({ fields, isKnown }) => fields.map(() => isKnown))
      .flatMap((isKnown, index) => (isKnown ? [] : index)),
    assignments: assignmentsIn(words.slice(0, argsAt).map(({ text }) => text)),
    withArguments(added, dropped = [], unassigned = []) {
      let index = 0;
      const edits = own.flatMap(({ start, end, fields }) => {
        const kept = fields.filter(() => !dropped.includes(index++));
        return kept.length < fields.length ? { start, end, words: kept } : [];
      });
      for (const word of words.slice(0, argsAt))
        if (unassigned.some((name) => word.text.startsWith(`${name}=`))) edits.push({ ...word, words: [] });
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
    isPlain: false,
    withArguments: (...edits) => withScript(inner.withArguments(...edits)),
    helpArgv: withScript(inner.helpArgv),
  };
}

export function recogniseTask({ program, adapter, profiles }: Task): AgentCall | undefined {
  return program ? recognise(program, adapter, undefined, profiles) : undefined;
}

/** The call as the program will see it, with what its adapter adds if it has one. */
export function isolated(call: AgentCall, environment: Environment): Call {
  const own = { args: call.args, environment: new Map([...environment, ...call.assignments]) };
  if (!call.isAdapted) return own;
  const { flags, variables } = call.adapter.isolation(own);
  return { args: [...flags, ...own.args], environment: new Map([...variables, ...own.environment]) };
}
