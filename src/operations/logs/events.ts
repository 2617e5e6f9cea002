import { TenureError } from '../../base/errors.js';
import { pollUntil } from '../../base/follow.js';
import { throwIfAborted } from '../../base/time.js';
import { type JournalEvent, JournalReader } from '../../catalog/journal.js';
import { agentNotFound } from '../../catalog/names.js';
import { hostPath, listHosts } from '../../catalog/paths.js';
import { openSite } from '../../catalog/site.js';
import { discover } from '../../runtime/observe/discover.js';
import { lookUpAgent } from '../../runtime/observe/lookup.js';
import { abortSignal, count, listener, text } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';

const DEFAULT_COUNT = 200;

export interface EventList {
  status: 'ok';
  /** Oldest first. */
  events: JournalEvent[];
}

function oldestFirst(a: JournalEvent, b: JournalEvent): number {
  return Date.parse(a.at) - Date.parse(b.at);
}

export default defineOperation({
  summary: 'Print the journal: launches, exits, signals, and changes to specs',
  effect: 'reads',
  onCluster: 'local-only',
  input: {
    agent: text('ID', 'Only this agent'),
    lines: count(`How many of the last events (default: ${DEFAULT_COUNT})`, { alias: 'n' }),
    followUntil: abortSignal('Give each event to onEvent, old and new, until this aborts'),
  },
  events: { onEvent: listener<[event: JournalEvent]>('Gets each event while it follows') },

  /** The journals of all of a catalog's hosts, merged. */
  async run({ agent: name, lines = DEFAULT_COUNT, followUntil }, context): Promise<EventList> {
    if (followUntil && !context.events.onEvent) throw new TenureError('usage', 'followUntil needs onEvent.');
    const site = openSite(context.site);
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
    let busId = name;
    if (busId !== undefined && !past.some(({ agent }) => agent === busId)) {
      const declarations = await discover(site);
      busId = lookUpAgent(declarations, busId)?.busId;
      if (busId === undefined) throw agentNotFound(declarations, name ?? '');
    }
    const isWanted = ({ agent }: JournalEvent): boolean => busId === undefined || agent === busId;
    const latest = lines === 0 ? [] : past.filter(isWanted).slice(-lines);
    if (!followUntil) return { status: 'ok', events: latest };

    const onEvent = (event: JournalEvent): void => void context.events.onEvent?.(event);
    const until = AbortSignal.any([followUntil, context.signal]);
    latest.forEach(onEvent);
    await pollUntil(until, () => readNew().filter(isWanted).forEach(onEvent));
    throwIfAborted(context.signal);
    return { status: 'ok', events: [] };
  },
});
