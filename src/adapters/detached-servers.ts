import { isInputPiped } from '../platform/invocation.js';
import type { ProcessStat } from '../platform/proc.js';
import type { Adapter } from './adapter.js';

/** The sessions of a program's MCP servers, if they have their own. It writes to a server, and never to a command. */
export function serverSessionsOf(
  { detachesServers }: Adapter,
  programPid: number,
  processes: Pick<ProcessStat, 'pid' | 'parent' | 'session'>[],
): number[] {
  const isServer = ({ pid, parent, session }: (typeof processes)[number]): boolean =>
    parent === programPid && session === pid && isInputPiped(pid);
  return detachesServers ? processes.filter(isServer).map(({ session }) => session) : [];
}
