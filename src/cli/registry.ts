import { type Command, GLOBAL_FLAGS } from './command.js';

type Loader = () => Promise<{ default: Command }>;

/** Each is loaded only when asked for, which keeps start-up short. */
export const COMMANDS = new Map<string, Loader>([
  ['init', () => import('./commands/init.js')],
  ['up', () => import('./commands/up.js')],
  ['down', () => import('./commands/down.js')],
  ['ls', () => import('./commands/ls.js')],
  ['tasks', () => import('./commands/tasks.js')],
  ['logs', () => import('./commands/logs.js')],
  ['events', () => import('./commands/events.js')],
  ['doctor', () => import('./commands/doctor.js')],
  ['validate', () => import('./commands/validate.js')],
  ['attach', () => import('./commands/attach.js')],
  ['peek', () => import('./commands/peek.js')],
  ['send', () => import('./commands/send.js')],
  ['restart', () => import('./commands/restart.js')],
  ['status', () => import('./commands/status.js')],
  ['detach', () => import('./commands/detach.js')],
  ['agent show', () => import('./commands/agent-show.js')],
  ['agent digest', () => import('./commands/agent-digest.js')],
  ['agent publish', () => import('./commands/agent-publish.js')],
  ['agent suspend', () => import('./commands/agent-suspend.js')],
  ['agent resume', () => import('./commands/agent-resume.js')],
  ['agent desired-state', () => import('./commands/agent-desired-state.js')],
  ['agent retire', () => import('./commands/agent-retire.js')],
  ['agent unpublish', () => import('./commands/agent-unpublish.js')],
  ['plugin install', () => import('./commands/plugin-install.js')],
  ['plugin ls', () => import('./commands/plugin-ls.js')],
  ['plugin verify', () => import('./commands/plugin-verify.js')],
  ['plugin use', () => import('./commands/plugin-use.js')],
  ['plugin rm', () => import('./commands/plugin-rm.js')],
  ['gc', () => import('./commands/gc.js')],
  ['gc apply', () => import('./commands/gc-apply.js')],
  ['service install', () => import('./commands/service-install.js')],
  ['service uninstall', () => import('./commands/service-uninstall.js')],
  ['service print', () => import('./commands/service-print.js')],
  ['completions', () => import('./commands/completions.js')],
]);

const ALIASES = new Map([['agents', 'ls']]);

export async function loadCommand(name: string): Promise<Command> {
  const load = COMMANDS.get(name);
  if (!load) throw new Error(`there is no command ${name}`);
  return (await load()).default;
}

export function isGroup(name: string): boolean {
  return [...COMMANDS.keys()].some((known) => known.startsWith(`${name} `));
}

/** Takes the command's name out of a command line. Global flags may stand before and inside it. */
export function splitCommandLine(words: readonly string[]): { name: string; rest: string[] } {
  const rest: string[] = [];
  let name = '';
  let index = 0;
  for (; index < words.length && words[index] !== '--' && (name === '' || isGroup(name)); index += 1) {
    const word = words[index] ?? '';
    // After a command that is also a group, any other word is that command's own.
    const isGlobalFlag =
      word.startsWith('--') && Object.hasOwn(GLOBAL_FLAGS, word.slice(2).replace(/=.*/s, ''));
    if (COMMANDS.has(name) && !isGlobalFlag && !COMMANDS.has(`${name} ${word}`)) break;
    if (!word.startsWith('-')) name = `${name} ${word}`.trim();
    else if (GLOBAL_FLAGS[word.slice(2)]?.value) rest.push(...words.slice(index, ++index + 1));
    else rest.push(word);
  }
  return { name: ALIASES.get(name) ?? name, rest: [...rest, ...words.slice(index)] };
}

export function schemaOf(name: string): string {
  return `tenure.${COMMANDS.has(name) ? name.replaceAll(' ', '-') : 'usage'}.v1`;
}
