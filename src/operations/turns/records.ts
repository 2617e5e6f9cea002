import { TenureError } from '../../base/errors.js';
import type { Declarations } from '../../catalog/declarations.js';
import type { Site } from '../../catalog/paths.js';
import { openSite } from '../../catalog/site.js';
import { type TaskAddress, type TerminalAddress, terminalIn } from '../../runtime/link.js';
import { discover } from '../../runtime/observe/discover.js';
import { observe } from '../../runtime/observe/observe.js';
import { judgeStamp, stampError } from '../../runtime/observe/stamp.js';
import type { Seen } from '../../runtime/prompts/standing.js';
import { PromptStore } from '../../runtime/prompts/store.js';
import { clearSeat } from '../../supervisor/mail/succession.js';

/** A task whose prompts on the disk are its own, and none of them an earlier agent's of that name. */
export async function findPrompted(
  given: Site,
  name: string,
): Promise<{ address: TaskAddress; declarations: Declarations }> {
  const declarations = await discover(openSite(given));
  const address = terminalIn(declarations, name);
  const { site, busId, runtimeId } = address;
  const verdict = judgeStamp(site);
  if (verdict.kind !== 'local' && verdict.kind !== 'unstamped') throw stampError(verdict);
  // Prompts stay on the machine that they were given on.
  if (verdict.kind === 'unstamped' && site.host !== declarations.site.host)
    throw new TenureError(
      'wrong-host',
      `${runtimeId} belongs to ${site.host}, not ${declarations.site.host}. Run this there.`,
    );
  clearSeat(declarations, { busId, host: site.host, identity: busId.slice(site.host.length + 1) });
  return { address, declarations };
}

export function openPrompts({ site, busId, task }: TaskAddress): PromptStore {
  return new PromptStore(site, { busId, task });
}

export async function seeLaunches({ site, busId, runtimeId }: TerminalAddress): Promise<Seen> {
  const { agents } = await observe(site, await discover(site), { busIds: [busId] });
  return { runtimeId, launches: agents.get(busId)?.launches ?? [] };
}
