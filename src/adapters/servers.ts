import { basename } from 'node:path';
import { readEnvironment } from '../platform/invocation.js';
import { SYSTEMD_RUN } from '../platform/user-manager.js';
import type { Environment } from '../spec/expand.js';
import type { Task } from '../spec/types.js';
import type { ServerCalls } from './adapter.js';
import { ADAPTERS } from './adapters.js';
import { argvOf, commandOfProcess, commandsOf } from './commands.js';
import { hasOption } from './options.js';
import { ASSIGNMENT, assignmentsIn, SCRIPT_FLAG, simpleCommands } from './shell-words.js';

/*
 * The ways in which coding agents hand their work to a server, where it outlives their own processes. Each is
 * named by a few fixed words, such as `codex --remote`, and never by an address or anything else of the user's.
 */

// This sandbox is a container, which belongs to its engine.
const SANDBOX = { options: ['--sandbox', '-s'], unless: /^--(no-sandbox|sandbox=false)$/ };

const RULES = new Map<string, ServerCalls>([
  // These have no adapter.
  ['copilot', { options: ['--connect', '--cloud'] }],
  ['gemini', { ...SANDBOX, variable: 'GEMINI_SANDBOX' }],
  ['qwen', { ...SANDBOX, variable: 'QWEN_SANDBOX' }],
  ['opencode', { options: ['--attach'], commands: ['attach'] }],
  ...Object.values(ADAPTERS).map(({ name, serverCalls }) => [name, serverCalls] as const),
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
const OFF = /^(0|false|)$/i;

/** A program's name, from its path or from its npm package as `npx` takes it. */
function programNamed(word: string): string {
  return basename(word).replace(/(-(code|cli|ai))?(@[^@]*|\.(exe|[cm]?js))?$/, '');
}

function byRule(program: string, args: readonly string[], environment: Environment): string[] {
  const { options = [], commands = [], variable, commandOf, unless } = RULES.get(program) ?? {};
  if (args.some((word) => unless?.test(word)) || hasOption(args, '-h', '--help', '--version')) return [];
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
  let environment = inherited;
  const found: string[] = [];
  for (const [index, word] of words.entries()) {
    const before = words[index - 1] ?? '';
    if (SCRIPT_FLAG.test(before) || /^(--command|eval)$/.test(before))
      found.push(...commandsOf(word, environment).flatMap(({ argv, variables }) => inWords(argv, variables)));
    else if (ASSIGNMENT.test(word)) environment = new Map([...environment, ...assignmentsIn([word])]);
    else if (CARRIERS.has(basename(word))) found.push(...byCarrier(words.slice(index)));
    else if (RULES.has(programNamed(word)) && !/^(-u|--user)$/.test(before))
      return [...found, ...byRule(programNamed(word), words.slice(index + 1), environment)];
  }
  return found;
}

/** `adapter` is the program that a wrapper is declared to pass its arguments to. */
export function serversOfLaunch(argv: string[], environment: Environment, adapter?: string | null): string[] {
  const script = argv[0] === '/bin/sh' && argv[1] === '-c' ? argv[2] : undefined;
  const own = script === undefined ? argv : commandsOf(script, environment).at(-1)?.argv;
  const found = inWords(argv, environment);
  return [...new Set(found.length > 0 || !adapter ? found : byRule(adapter, own ?? [], environment))];
}

/** As far as its spec alone tells. */
export function serversOfTask({ program, env, adapter }: Task): string[] {
  if (!program) return [];
  const environment = new Map(env);
  return serversOfLaunch(argvOf(program, environment), environment, adapter === 'none' ? null : adapter);
}

/** Only if this process is the program itself, so that `man codex --remote` does not count. */
export function serversOfProcess(pid: number): string[] {
  const { argv, isScript } = commandOfProcess(pid);
  const program = programNamed(argv[0] ?? '');
  if (!RULES.has(program)) return isScript ? [] : byCarrier(argv);
  const environment = RULES.get(program)?.variable === undefined ? undefined : readEnvironment(pid);
  return byRule(program, argv.slice(1), environment ?? new Map());
}

/** For `validate`. Undefined if the task's spec names no server. */
export function describeServerWork(task: Task): string | undefined {
  const [call] = serversOfTask(task);
  return (
    call &&
    `With ${call}, work goes on when the agent is stopped, so unpublishing it will need --accept-unproven`
  );
}
