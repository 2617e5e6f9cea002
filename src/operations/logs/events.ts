import { asResult, type Failure } from '../../base/result.js';
import { discover } from '../../runtime/observe/discover.js';
import type { JournalEvent } from '../../catalog/journal.js';
import { JournalReader } from '../../catalog/journal-reader.js';
import { agentNotFound } from '../../catalog/names.js';
import { hostPath, listHosts } from '../../catalog/paths.js';
import { openSite, type SiteOptions } from '../../catalog/site.js';
import { lookUpAgent } from '../../runtime/observe/lookup.js';
import { pollUntil } from '../../base/follow.js';
import { abortSignal, count, listener, text } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';

export interface EventsOptions extends SiteOptions {
  agent?: string | undefined;
  count: number;
  follow?: { until: AbortSignal; onEvent: (event: JournalEvent) => void } | undefined;
}

export interface EventList {
  schema: 'tenure.events.v1';
  status: 'ok';
  /** Oldest first. */
  events: JournalEvent[];
}

export type EventsResult = EventList | Failure<'tenure.events.v1'>;

/** The journals of all of a catalog's hosts, merged. */
export function events(options: EventsOptions): Promise<EventsResult> {
  return asResult('tenure.events.v1', async () => {
    const site = openSite(options);
    const journals = new Map<string, JournalReader>();
    const readNew = (): JournalEvent[] => {
      for (const host of listHosts(site.catalog))
        if (!journals.has(host))
          journals.set(host, new JournalReader(hostPath({ ...site, host }, 'journal.jsonl')));
      return [...journals.values()].flatMap((journal) => journal.read()).sort(oldestFirst);
    };

    const receipts = listHosts(site.catalog).flatMap((host) =>
      new JournalReader(hostPath({ ...site, host }, 'receipts.jsonl')).read(),
    );
    const recent = readNew();
    const inJournals = new Set(recent.map((event) => JSON.stringify(event)));
    const past = [...receipts.filter((event) => !inJournals.has(JSON.stringify(event))), ...recent].sort(
      oldestFirst,
    );
    let busId = options.agent;
    if (busId !== undefined && !past.some(({ agent }) => agent === busId)) {
      const declarations = await discover(site);
      busId = lookUpAgent(declarations, busId)?.busId;
      if (busId === undefined) throw agentNotFound(declarations, options.agent ?? '');
    }
    const isWanted = ({ agent }: JournalEvent): boolean => busId === undefined || agent === busId;
    const latest = options.count === 0 ? [] : past.filter(isWanted).slice(-options.count);
    if (!options.follow) return { status: 'ok', events: latest };

    const { until, onEvent } = options.follow;
    latest.forEach(onEvent);
    await pollUntil(until, () => readNew().filter(isWanted).forEach(onEvent));
    return { status: 'ok', events: [] };
  });
}

function oldestFirst(a: JournalEvent, b: JournalEvent): number {
  return Date.parse(a.at) - Date.parse(b.at);
}

const DEFAULT_COUNT = 200;

export default defineOperation({
  summary: 'Print the journal of launches, exits, signals, holds and publishes',
  effect: 'reads',
  onCluster: 'local-only',
  input: {
    agent: text('ID', 'Only this agent'),
    lines: count(`How many of the last events (default: ${DEFAULT_COUNT})`, { alias: 'n' }),
    followUntil: abortSignal('Give each event to onEvent, old and new, until this aborts'),
  },
  events: { onEvent: listener<[event: JournalEvent]>('Gets each event while it follows') },
  run: ({ agent, lines = DEFAULT_COUNT, followUntil }, context) =>
    events({
      ...context.site,
      agent,
      count: lines,
      follow: followUntil && { until: followUntil, onEvent: (event) => void context.events.onEvent?.(event) },
    }),
});
