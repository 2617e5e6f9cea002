import type { Declarations } from '../../catalog/declarations.js';
import { listHosts } from '../../catalog/paths.js';
import { unmeteredLaunches } from '../../runtime/usage/adopt.js';
import { agentsWithUsage } from '../../runtime/usage/folders.js';
import type { Gap, Spent } from '../../runtime/usage/ledger.js';
import { runsCodingAgent, whyUnmeasurable } from '../../runtime/usage/measurable.js';
import { UsageMeter } from '../../runtime/usage/meter.js';
import type { AgentId } from '../../spec/place.js';
import type { Agent } from '../../spec/types.js';

export interface Doubt extends Pick<Gap, 'fromMs' | 'atMs' | 'message'> {
  cause: Gap['cause'] | 'no-adapter';
}

export interface Account {
  busId: string;
  spent: Spent[];
  doubts: Doubt[];
}

/** Those that are declared, and those that have a ledger. */
export function knownAgents(declarations: Declarations): AgentId[] {
  const { catalog } = declarations.site;
  const recorded = listHosts(catalog).flatMap((host) =>
    agentsWithUsage({ catalog, host }).map((busId) => ({
      busId,
      host,
      identity: busId.slice(host.length + 1),
    })),
  );
  const byBusId = new Map([...recorded, ...declarations.all].map((id) => [id.busId, id]));
  return [...byBusId.values()].sort((a, b) => a.busId.localeCompare(b.busId));
}

/** A response that two agents' ledgers have is in the first account alone. */
export function readAccounts(declarations: Declarations, agents: AgentId[], sinceMs: number): Account[] {
  const taken = new Set<string>();
  const { site } = declarations;
  const unmetered = unmeteredLaunches(site);
  return agents.map(({ busId, host }) => {
    const entries = new UsageMeter({ ...site, host }, busId).entriesSince(sinceMs);
    const spent = entries.filter((entry): entry is Spent => entry.type !== 'gap' && !taken.has(entry.id));
    for (const { id } of spent) taken.add(id);
    const doubts: Doubt[] = entries.filter((entry) => entry.type === 'gap');
    doubts.push(...(unmetered.get(busId) ?? []).filter(({ atMs }) => atMs >= sinceMs));
    const declared = declarations.byBusId.get(busId)?.[0];
    const message = !declared
      ? null
      : host !== site.host && entries.length === 0
        ? `it runs on ${host}, which has its ledger`
        : declared.agent
          ? whyUnmeasured(declared.agent)
          : entries.length === 0
            ? 'its spec is broken, so nothing says what it runs'
            : null;
    if (message !== null) doubts.push({ cause: 'no-adapter', message, fromMs: 0, atMs: Infinity });
    return { busId, spent, doubts };
  });
}

/** Beside a coding agent, a task that runs none is taken to spend nothing. */
function whyUnmeasured({ tasks }: Agent): string | null {
  const coding = tasks.filter(runsCodingAgent);
  return (coding.length > 0 ? coding : tasks).map(whyUnmeasurable).find((reason) => reason !== null) ?? null;
}
