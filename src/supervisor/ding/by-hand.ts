import { bestEffort, TenureError } from '../../base/errors.js';
import { sleep } from '../../base/time.js';
import type { Site } from '../../catalog/paths.js';
import { renewPresence, startPresence } from '../../catalog/presence.js';
import { openSite } from '../../catalog/site.js';
import { terminalIn } from '../../runtime/link.js';
import { discover } from '../../runtime/observe/discover.js';
import { requireAgent } from '../../runtime/observe/lookup.js';
import { readRecords } from '../../runtime/record-store.js';
import { Announcer } from './announcer.js';
import { recipientOf } from './announcers.js';
import { dingTerminalOf } from './terminal.js';

const MISSES_TO_LEAVE = 3;

export interface DingOptions {
  site: Site;
  /** Whose mail. */
  actor: string;
  /** A task. Default: the actor's terminal. */
  session?: string | undefined;
  intervalMs: number;
  signal: AbortSignal;
  onFailure: (message: string) => void;
}

/** For a spec that runs `st2 ding` as a task of its own. It ends when the terminal has gone, or the signal aborts. */
export async function ding(options: DingOptions): Promise<{ status: 'ok' }> {
  const { session, signal } = options;
  const declarations = await discover(openSite(options.site));
  const id = requireAgent(declarations, options.actor);
  const agent = declarations.byBusId.get(id.busId)?.[0]?.agent;
  const isOwn = session === undefined || session === id.busId;
  const runtimeId = isOwn
    ? agent && dingTerminalOf(agent)?.runtimeId
    : terminalIn(declarations, session).runtimeId;
  if (!runtimeId) throw new TenureError('not-found', `${id.busId} has no terminal to announce its mail in.`);

  const recipient = recipientOf(declarations, id, runtimeId);
  // The supervisor tells an agent that declares ding.
  const announcer = isOwn && agent?.ding ? undefined : new Announcer(recipient, options.onFailure);
  for (let misses: number | undefined; !signal.aborted && misses !== MISSES_TO_LEAVE;) {
    const [record] = readRecords(recipient.terminal.site, [runtimeId]).records;
    if (record?.started && !record.exited) misses = 0;
    else if (misses !== undefined) misses += 1;
    if (misses === 0)
      bestEffort(() => renewPresence(recipient.statusPath) || startPresence(recipient.statusPath));
    announcer?.wake();
    await Promise.allSettled([sleep(options.intervalMs, signal)]);
  }
  announcer?.close();
  return { status: 'ok' };
}
