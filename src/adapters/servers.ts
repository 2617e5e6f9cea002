import { basename } from 'node:path';
import { readArgv, readEnvironment } from '../platform/invocation.js';
import { SYSTEMD_RUN } from '../platform/user-manager.js';
import { type Environment, expand } from '../spec/expand.js';
import type { Task } from '../spec/types.js';
import { parseClaude } from './claude-arguments.js';
import { commandOf } from './codex-arguments.js';
import { firstWord, hasOption } from './options.js';
import { simpleCommands } from './shell-words.js';

/*
 * The ways in which coding agents hand their work to a server, where it outlives their own processes. Each is
 * named by a few fixed words, such as `codex --remote`, and never by an address or anything else of the user's.
 */

interface Rule {
  options?: string[];
  commands?: string[];
  /** Its subcommand. Without this, any word may be one. */
  commandOf?: (args: readonly string[]) => string | undefined;
  /** Set to anything but 0 or false, it acts as the first of `options`. */
  variable?: string;
}

const RULES = new Map<string, Rule>([
  [
    'claude',
    {
      options: ['--cloud', '--environment', '--remote', '--tmux'],
      commands: ['ultrareview'],
      commandOf: (args) => firstWord(parseClaude(args)),
    },
  ],
  ['codex', { options: ['--remote', '--cloud'], commands: ['cloud'], commandOf }],
  ['copilot', { options: ['--connect', '--cloud'] }],
  // Their sandbox is a container, which belongs to its engine.
  ['gemini', { options: ['--sandbox', '-s'], variable: 'GEMINI_SANDBOX' }],
  ['qwen', { options: ['--sandbox', '-s'], variable: 'QWEN_SANDBOX' }],
  ['opencode', { options: ['--attach'], commands: ['attach'] }],
]);

/** These have another service run the program that follows, some only with one of their verbs. */
const CARRIERS = new Map([
  ['ssh', /^/],
  ['mosh', /^/],
  [SYSTEMD_RUN, /^/],
  ['docker', /^(run|exec)$/],
  ['kubectl', /^(run|exec)$/],
  ['tmux', /^(new(-session|-window|w)?|split(-window|w))$/],
]);
/** The word after one of these is a name, as of a session or a container. */
const NAMES_SOMETHING = /^(-[A-Za-z]*s|-L|--name)$/;
const INTERPRETER = /^(node|bun|(ba|da|z)?sh)$/;
const ASSIGNMENT = /^([A-Za-z_]\w*)=(.*)/s;
const OFF = /^(0|false|)$/i;

/** A program's name, from its path or from its npm package as `npx` takes it. */
function programNamed(word: string): string {
  return basename(word).replace(/(-(code|cli|ai))?(@[^@]*|\.(exe|[cm]?js))?$/, '');
}

function byRule(program: string, args: readonly string[], environment: Environment): string[] {
  const { options = [], commands = [], variable, commandOf } = RULES.get(program) ?? {};
  // The bare socket is the shared daemon's, which tenure can see.
  const isLocal = args.some((word) => /^(--remote=)?unix:\/\/$|^--(no-sandbox|sandbox=false)$/.test(word));
  if (isLocal || hasOption(args, '-h', '--help', '--version')) return [];
  const isSwitchedOn = variable !== undefined && !OFF.test(environment.get(variable) ?? '');
  const found =
    options.find((option) => isSwitchedOn || hasOption(args, option)) ??
    commands.find((command) => (commandOf ? commandOf(args) === command : args.includes(command)));
  return found === undefined ? [] : [`${program} ${found}`];
}

function byCarrier([first = '', ...words]: readonly string[]): string[] {
  const carrier = basename(first);
  const verb = CARRIERS.get(carrier);
  if (!verb || !words.some((word) => verb.test(word))) return [];
  // The first word is a host or a verb, and ssh takes the whole command as one word too.
  const inner = words
    .filter((_, index) => index > 0 && !NAMES_SOMETHING.test(words[index - 1] ?? ''))
    .flatMap((word) => simpleCommands(word).map(([name]) => name?.text ?? ''));
  const program = inner.map(programNamed).find((name) => RULES.has(name));
  return program === undefined ? [] : [`${program} through ${carrier}`];
}

/** Any program may be a wrapper, so a name counts wherever it stands. */
function inWords(words: readonly string[], inherited: Environment): string[] {
  if (/^(echo|printf)$/.test(words[0] ?? '')) return [];
  const environment = new Map(inherited);
  const found: string[] = [];
  for (const [index, word] of words.entries()) {
    const [, name, value = ''] = ASSIGNMENT.exec(word) ?? [];
    if (/^(-[a-z]*c|--command|eval)$/.test(words[index - 1] ?? ''))
      found.push(...inScript(word, environment));
    else if (name !== undefined) environment.set(name, value);
    else if (CARRIERS.has(basename(word))) found.push(...byCarrier(words.slice(index)));
    else if (RULES.has(programNamed(word)) && !/^(-u|--user)$/.test(words[index - 1] ?? ''))
      return [...found, ...byRule(programNamed(word), words.slice(index + 1), environment)];
  }
  return found;
}

function inScript(script: string, inherited: Environment): string[] {
  const environment = new Map(inherited);
  return simpleCommands(script).flatMap((command) => {
    const words = command.flatMap(({ text, start, end }) => {
      const isWhole = /["'=]/.test(script.slice(start, end));
      return isWhole ? expand(text, environment) : expand(text, environment).split(/\s+/);
    });
    if (words.every((word) => word === 'export' || ASSIGNMENT.test(word)))
      for (const [, name, value = ''] of words.map((word) => ASSIGNMENT.exec(word) ?? []))
        if (name !== undefined) environment.set(name, value);
    return inWords(words, environment);
  });
}

/** `adapter` is the program that a wrapper is declared to pass its arguments to. */
export function serversOfLaunch(argv: string[], environment: Environment, adapter?: string | null): string[] {
  const script = argv[0] === '/bin/sh' && argv[1] === '-c' ? argv[2] : undefined;
  const own =
    script === undefined
      ? argv
      : simpleCommands(expand(script, environment))
          .at(-1)
          ?.map(({ text }) => text);
  const found = inWords(argv, environment);
  return [...new Set(found.length > 0 || !adapter ? found : byRule(adapter, own ?? [], environment))];
}

/** As far as its spec alone tells. */
export function serversOfTask({ program, env, adapter }: Task): string[] {
  if (!program) return [];
  const environment = new Map(env);
  const argv =
    'argv' in program
      ? program.argv.map((word) => expand(word, environment))
      : ['/bin/sh', '-c', program.command];
  return serversOfLaunch(argv, environment, adapter === 'none' ? null : adapter);
}

/** Only if this process is the program itself, so that `man codex --remote` does not count. */
export function serversOfProcess(pid: number): string[] {
  const argv = readArgv(pid) ?? [];
  // A program that sets its title has all its words in the first.
  const words = argv.length === 1 ? (argv[0] ?? '').split(' ') : argv;
  const at = INTERPRETER.test(basename(words[0] ?? ''))
    ? words.findIndex((word, index) => index > 0 && !word.startsWith('--'))
    : 0;
  const program = programNamed(words[at] ?? '');
  if (!RULES.has(program)) return byCarrier(words);
  const environment = RULES.get(program)?.variable === undefined ? undefined : readEnvironment(pid);
  return byRule(program, words.slice(at + 1), environment ?? new Map());
}

/** For `validate`. Undefined if the task's spec names no server. */
export function describeServerWork(task: Task): string | undefined {
  const [call] = serversOfTask(task);
  return (
    call &&
    `With ${call}, work goes on when the agent is stopped, so unpublishing it will need --accept-unproven`
  );
}
