import { reachesCluster } from '../../cluster/reach.js';
import type { Command, Commands } from './command.js';

export const COMMANDS: Commands = new Map<string, () => Promise<{ default: Command }>>([
  ['init', () => import('./commands/init.js')],
  ['up', () => import('./commands/up.js')],
  ['down', () => import('./commands/down.js')],
  ['ls', () => import('./commands/ls.js')],
  ['top', () => import('./commands/top.js')],
  ['tasks', () => import('./commands/tasks.js')],
  ['logs', () => import('./commands/logs.js')],
  ['events', () => import('./commands/events.js')],
  ['doctor', () => import('./commands/doctor.js')],
  ['validate', () => import('./commands/validate.js')],
  ['prompt', () => import('./commands/prompt.js')],
  ['wait', () => import('./commands/wait.js')],
  ['transcript', () => import('./commands/transcript.js')],
  ['attach', () => import('./commands/attach.js')],
  ['peek', () => import('./commands/peek.js')],
  ['send', () => import('./commands/send.js')],
  ['restart', () => import('./commands/restart.js')],
  ['status', () => import('./commands/status.js')],
  ['detach', () => import('./commands/detach.js')],
  ['apply', () => import('./commands/apply.js')],
  ['agent show', () => import('./commands/agent-show.js')],
  ['agent digest', () => import('./commands/agent-digest.js')],
  ['agent publish', () => import('./commands/agent-publish.js')],
  ['agent suspend', () => import('./commands/agent-suspend.js')],
  ['agent resume', () => import('./commands/agent-resume.js')],
  ['agent desired-state', () => import('./commands/agent-desired-state.js')],
  ['agent move', () => import('./commands/agent-move.js')],
  ['agent retire', () => import('./commands/agent-retire.js')],
  ['agent unpublish', () => import('./commands/agent-unpublish.js')],
  ['message send', () => import('./commands/message-send.js')],
  ['message reply', () => import('./commands/message-reply.js')],
  ['message ls', () => import('./commands/message-ls.js')],
  ['message read', () => import('./commands/message-read.js')],
  ['message archive', () => import('./commands/message-archive.js')],
  ['message thread', () => import('./commands/message-thread.js')],
  ['context read', () => import('./commands/context-read.js')],
  ['context write', () => import('./commands/context-write.js')],
  ['context append', () => import('./commands/context-append.js')],
  ['resource add', () => import('./commands/resource-add.js')],
  ['resource ls', () => import('./commands/resource-ls.js')],
  ['resource read', () => import('./commands/resource-read.js')],
  ['resource remove', () => import('./commands/resource-remove.js')],
  ['mcp', () => import('./commands/mcp.js')],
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

export async function loadCommand(name: string): Promise<Command> {
  const load = COMMANDS.get(name);
  if (!load) throw new Error(`there is no command ${name}`);
  const command = (await load()).default;
  return reachesCluster(name.split(' ')) ? { ...command, reach: 'cluster' } : command;
}

export function schemaOf(name: string): string {
  return `tenure.${COMMANDS.has(name) ? name.replaceAll(' ', '-') : 'usage'}.v1`;
}
