import { setMaxListeners } from 'node:events';
import { messageOf } from '../../base/errors.js';
import { gathering } from '../../base/gather.js';
import { sleep } from '../../base/time.js';
import type { Site } from '../../catalog/paths.js';
import { type Facts, stateOf } from '../../operations/status/state.js';
import type { Context } from '../../operations/table/operation.js';
import { compareRows, type LiveTerminal, type Row, withoutLaunches } from '../../operations/watch/row.js';
import type { FleetSource, PreviewListener } from '../../operations/watch/source.js';
import type { Size } from '../../runtime/screen/grid.js';
import { askNode, entriesByNode, seatOf } from '../calls/each-node.js';
import { exchange } from '../calls/exchange.js';
import type { RowChanges, Word } from '../node/rows.js';
import { Nomad } from '../nomad/http.js';
import { readSettings } from '../nomad/settings.js';
import { type Overview, readOverview, type Standing } from '../placement/overview.js';
import { remnantFacts, unseenFacts } from '../placement/unseen.js';
import type { Entry } from '../store/entry.js';
import { followServers } from './changes.js';
import { watchTerminal } from './preview.js';

const RETRY_MS = 2000;
const LEAST_BETWEEN_READS_MS = 200;

/** One call that lasts, in which a node reports on its agents. */
interface Report {
  /** Which agents it covers. */
  seats: string;
  over: AbortController;
}

/** The servers are read again whenever they tell of a change. Each node tells of its own as they happen. */
export class ClusterFleet implements FleetSource {
  /** No agent's host is this one, so each is shown by its bus id. */
  readonly site = { catalog: '', host: '' };
  readonly hasSupervisor = true;
  errors: string[] = [];
  private readonly over = new AbortController();
  private readonly nomad: Nomad;
  private overview: Overview | undefined;
  private readonly reports = new Map<string, Report>();
  /** By bus id. */
  private readonly seen = new Map<string, Word>();
  private sorted: Row[] | undefined;
  private retry: NodeJS.Timeout | undefined;
  private readonly readSoon = gathering(async () => {
    const startMs = performance.now();
    try {
      await this.read();
    } catch (error) {
      this.errors = [messageOf(error)];
      this.changed();
      this.retrySoon();
    }
    // A busy cluster must not keep the servers listing all the time.
    const restMs = Math.max(LEAST_BETWEEN_READS_MS, performance.now() - startMs);
    await Promise.allSettled([sleep(restMs, this.over.signal)]);
  });

  constructor(
    { environment, signal }: Context,
    private readonly onChange: () => void,
  ) {
    signal.addEventListener('abort', () => this.over.abort());
    setMaxListeners(0, this.over.signal);
    this.nomad = new Nomad(readSettings(environment), this.over.signal);
  }

  get rows(): Row[] {
    const { agents = [], remnants = [] } = this.overview ?? {};
    return (this.sorted ??= [
      ...agents.map((standing) => agentRow(standing, this.seen.get(standing.entry.busId))),
      ...remnants.map(({ busId, notice }) => rowOf(remnantFacts(notice), busId, this.site)),
    ].sort(compareRows));
  }

  get knowsActivities(): boolean {
    return this.overview?.agents.every(({ entry }) => !entry.node || this.seen.has(entry.busId)) ?? false;
  }

  /** The first read must succeed. After that, a failure is shown above the last rows. */
  async readAll(): Promise<void> {
    if (this.overview) return this.readSoon(undefined);
    await this.read();
    followServers(this.nomad, this.over.signal, () => void this.readSoon(undefined));
  }

  readAgents(): Promise<void> {
    return Promise.resolve();
  }

  watchTerminal(terminal: LiveTerminal, size: Size, listener: PreviewListener): { close(): void } {
    const findOwner = (): Entry | undefined => {
      const owner = this.rows.find(({ terminals }) => terminals.some(({ tag }) => tag === terminal.tag));
      return this.overview?.agents.find(({ entry }) => entry.busId === owner?.id)?.entry;
    };
    return watchTerminal(this.nomad, findOwner, terminal, size, listener);
  }

  close(): Promise<void> {
    clearTimeout(this.retry);
    this.over.abort();
    for (const { over } of this.reports.values()) over.abort();
    return Promise.resolve();
  }

  private async read(): Promise<void> {
    this.overview = await readOverview(
      this.nomad,
      this.overview?.agents.map(({ entry }) => entry),
    );
    this.errors = [];
    this.askNodes(this.overview);
    this.changed();
  }

  /** The servers do not tell when a read, or a call to a node, would work again. */
  private retrySoon(): void {
    if (this.over.signal.aborted) return;
    this.retry ??= setTimeout(() => {
      this.retry = undefined;
      if (this.overview && this.errors.length === 0) this.askNodes(this.overview);
      else void this.readSoon(undefined);
    }, RETRY_MS);
  }

  private changed(): void {
    this.sorted = undefined;
    this.onChange();
  }

  private askNodes(overview: Overview): void {
    const groups = entriesByNode(overview);
    const seatsOn = (nodeId: string): string => JSON.stringify(groups.get(nodeId)?.map(seatOf));
    for (const [nodeId, { seats, over }] of this.reports)
      if (seats !== seatsOn(nodeId) && this.reports.delete(nodeId)) over.abort();
    for (const [nodeId, entries] of groups) {
      if (this.reports.has(nodeId) || this.over.signal.aborted) continue;
      const report = { seats: seatsOn(nodeId), over: new AbortController() };
      this.reports.set(nodeId, report);
      void this.listen(overview, entries, report.over.signal).then(() => {
        if (this.reports.get(nodeId) === report && this.reports.delete(nodeId)) this.retrySoon();
      });
    }
  }

  private async listen(overview: Overview, entries: Entry[], signal: AbortSignal): Promise<void> {
    const note = (changes: RowChanges): void => {
      if (signal.aborted) return;
      for (const [busId, word] of changes) this.seen.set(busId, word);
      this.changed();
    };
    const request = { operation: 'rows', options: { seats: entries.map(seatOf) } } as const;
    const hooks = { onEvent: note, signal };
    try {
      await askNode(overview, entries, (allocation) => exchange(this.nomad, allocation, request, hooks));
    } catch (error) {
      note(entries.map(({ busId }) => [busId, { problem: messageOf(error) }]));
    }
  }
}

function rowOf(facts: Facts, busId: string, site: Site): Row {
  return { ...withoutLaunches(facts, busId, site), ...stateOf(facts) };
}

/** `word` is undefined until the node has answered. */
function agentRow({ entry, notices: [notice] }: Standing, word: Word | undefined): Row {
  const { busId, node, record } = entry;
  const withNotice = (row: Row): Row => ({
    ...row,
    owner: record.owner?.busId,
    note: [...new Set([row.note, notice?.message])].filter(Boolean).join('; '),
  });
  if (node && word && 'id' in word) return withNotice(word);
  const silence = notice?.message ?? (word && 'problem' in word ? word.problem : '');
  const row = rowOf(unseenFacts(entry, notice, silence), busId, { catalog: '', host: record.host });
  return withNotice({ ...row, ...(node && { elsewhere: { node: node.name, branch: null, memory: 0 } }) });
}
