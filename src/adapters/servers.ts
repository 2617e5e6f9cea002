import { basename } from 'node:path';
import { readEnvironment } from '../platform/invocation.js';
import { SYSTEMD_RUN } from '../platform/user-manager.js';
import type { Environment } from '../spec/expand.js';
import type { Task } from '../spec/types.js';
import type { Adapter } from './adapter.js';
import { adapterOf, adaptersWith } from './adapters.js';
import { argvOf, commandOfProcess, commandsOf } from './commands.js';
import { hasOption } from './options.js';
import { ASSIGNMENT, assignmentsIn, SCRIPT_FLAG, simpleCommands } from './shell-words.js';

/*
 * The ways in which coding agents hand their work to a server, where it outlives their own processes. Each is
 * named by a few fixed words, such as `codex --remote`, and never by an address or anything else of the user's.
 */

/** Programs without a shipped profile, of which only this is known. A sandbox is a container, which belongs to its engine. */
const WITHOUT_PROFILE = Object.entries({
  qwen: ['--sandbox', '-s', '$QWEN_SANDBOX'],
}).map(([name, elsewhere]) =>
  adapterOf({ name, arguments: { elsewhere, 'not-elsewhere': ['--no-sandbox', '--sandbox=false'] } }),
);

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

/** By a program's path, or by its npm package as `npx` takes it. */
function programNamed(word: string, adapters: Adapter[]): Adapter | undefined {
  const name = basename(word).replace(/(@[^@]*|\.(exe|[cm]?js))$/, '');
  const names = [name, name.replace(/-(code|cli|ai)$/, '')];
  return [...adapters, ...WITHOUT_PROFILE].find((adapter) =>
    adapter.names.some((one) => names.includes(one)),
  );
}

function byRule(adapter: Adapter, args: readonly string[], environment: Environment): string[] {
  // A user's profile that is silent on it must not hide what is known.
  const { arguments: rules, name } = adapter.profile.arguments?.elsewhere
    ? adapter
    : (WITHOUT_PROFILE.find((other) => other.name === adapter.name) ?? adapter);
  const { options, commands, variables } = rules.listed('elsewhere');
  const { words: exceptions } = rules.listed('not-elsewhere');
  if (args.some((word) => exceptions.includes(word)) || hasOption(args, '-h', '--help', '--version'))
    return [];
  const isSwitchedOn = variables.some((variable) => !OFF.test(environment.get(variable) ?? ''));
  // Unless its options are known, one of them may seem to take the subcommand for its value.
  const knowsOptions = adapter.profile.arguments?.['no-value'] !== undefined;
  const found =
    options.find((option) => isSwitchedOn || hasOption(args, option)) ??
    commands.find((command) => (knowsOptions ? rules.commandOf(args) === command : args.includes(command))) ??
    (isSwitchedOn ? `$${variables.join(' or $')}` : undefined);
  return found === undefined ? [] : [`${name} ${found}`];
}

function byCarrier([first = '', ...words]: readonly string[], adapters: Adapter[]): string[] {
  const carrier = basename(first);
  const verb = CARRIERS.get(carrier);
  if (!verb || !words.some((word) => verb.test(word))) return [];
  // The first word is a host or a verb, and ssh takes the whole command as one word too.
  const inner = words
    .filter((_, index) => index > 0 && !NAMES_SOMETHING.test(words[index - 1] ?? ''))
    .flatMap((word) => simpleCommands(word).map(([name]) => name?.text ?? ''));
  const program = inner.map((word) => programNamed(word, adapters)).find(Boolean)?.name;
  return program === undefined ? [] : [`${program} through ${carrier}`];
}

/** Any program may be a wrapper, so a name counts wherever it stands. */
function inWords(words: readonly string[], inherited: Environment, adapters: Adapter[]): string[] {
  if (/^(echo|printf)$/.test(words[0] ?? '')) return [];
  let environment = inherited;
  const found: string[] = [];
  for (const [index, word] of words.entries()) {
    const before = words[index - 1] ?? '';
    const program = programNamed(word, adapters);
    if (SCRIPT_FLAG.test(before) || /^(--command|eval)$/.test(before))
      found.push(
        ...commandsOf(word, environment).flatMap(({ argv, variables }) => inWords(argv, variables, adapters)),
      );
    else if (ASSIGNMENT.test(word)) environment = new Map([...environment, ...assignmentsIn([word])]);
    else if (CARRIERS.has(basename(word))) found.push(...byCarrier(words.slice(index), adapters));
    else if (program && !/^(-u|--user)$/.test(before))
      return [...found, ...byRule(program, words.slice(index + 1), environment)];
  }
  return found;
}

/** `adapter` is the program that a wrapper is declared to pass its arguments to. */
export function serversOfLaunch(
  argv: string[],
  environment: Environment,
  declared?: string | null,
  adapters = adaptersWith(undefined),
): string[] {
  const adapter = adapters.find(({ name }) => name === declared);
  const script = argv[0] === '/bin/sh' && argv[1] === '-c' ? argv[2] : undefined;
  const own = script === undefined ? argv : commandsOf(script, environment).at(-1)?.argv;
  const found = inWords(argv, environment, adapters);
  return [...new Set(found.length > 0 || !adapter ? found : byRule(adapter, own ?? [], environment))];
}

/** As far as its spec alone tells. */
export function serversOfTask({ program, env, adapter, profiles }: Task): string[] {
  if (!program) return [];
  const environment = new Map(env);
  return serversOfLaunch(argvOf(program, environment), environment, adapter, adaptersWith(profiles));
}

/** Only if this process is the program itself, so that `man codex --remote` does not count. */
export function serversOfProcess(pid: number): string[] {
  const { argv, isScript } = commandOfProcess(pid);
  const adapters = adaptersWith(undefined);
  const program = programNamed(argv[0] ?? '', adapters);
  if (!program) return isScript ? [] : byCarrier(argv, adapters);
  const needsVariables = program.arguments.listed('elsewhere').variables.length > 0;
  return byRule(program, argv.slice(1), (needsVariables && readEnvironment(pid)) || new Map());
}

/** For `validate`. Undefined if the task's spec names no server. */
export function describeServerWork(task: Task): string | undefined {
  const [call] = serversOfTask(task);
  return (
    call &&
    `With ${call}, work goes on when the agent is stopped, so unpublishing it will need --accept-unproven`
  );
}
