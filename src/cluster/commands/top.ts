import { messageOf } from '../../base/errors.js';
import { asResult } from '../../base/result.js';
import { type Aim, compareRows, type LiveTerminal, type Row } from '../../dashboard/fleet/row.js';
import type { FleetSource, PreviewListener } from '../../dashboard/fleet/source.js';
import { loadDashboard } from '../../dashboard/load.js';
import type { TopOptions, TopResult } from '../../dashboard/top.js';
import type { Size } from '../../screen/grid.js';
import { call } from '../calls/call.js';
import { askNode, entriesByNode, seatOf } from '../calls/each-node.js';
import { exchange } from '../calls/exchange.js';
import type { RowChanges } from '../node/rows.js';
import type { PreviewEvent } from '../node/terminals.js';
import type { Nomad } from '../nomad/http.js';
import { type Notice, type Overview, readOverview, type Standing } from '../placement/overview.js';
import { type Entry, whyBroken } from '../store/entry.js';
import { connect, variablesOf } from './connect.js';

const ASK_SERVERS_EVERY_MS = 2000;
// Rows that the selection only passes are not worth a process on their node.
const PREVIEW_DELAY_MS = 150;

export function top(options: TopOptions): Promise<TopResult> {
  return asResult('tenure.top.v1', () => {
    const over = new AbortController();
    const nomad = connect(options, over.signal);
    const site = { catalog: '', host: '', cluster: variablesOf(options) };
    return loadDashboard().top(options, (onChange) => new ClusterFleet(nomad, over, site, onChange));
  });
}

/** One call that lasts, in which a node reports on its agents. */
interface Report {
  /** Which agents it covers. */
  seats: string;
  over: AbortController;
}

/** The servers are asked what is declared, again and again. Each node tells of changes as they happen. */
class ClusterFleet implements FleetSource {
  readonly hasSupervisor = true;
  errors: string[] = [];
  private overview: Overview | undefined;
  private readonly reports = new Map<string, Report>();
  /** By bus id: its node's last word, or why there is none. */
  private readonly seen = new Map<string, Row | null | { problem: string }>();
  private sorted: Row[] | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly nomad: Nomad,
    private readonly over: AbortController,
    readonly site: Aim,
    private readonly onChange: () => void,
  ) {}

  get rows(): Row[] {
    const { agents = [], remnants = [] } = this.overview ?? {};
    return (this.sorted ??= [
      ...agents.map((standing) => this.rowOf(standing)),
      ...remnants.map(({ busId, notice }) => ({ ...this.blankRow(busId), ...standingFor(notice) })),
    ].sort(compareRows));
  }

  get knowsActivities(): boolean {
    return this.overview?.agents.every(({ entry }) => !entry.node || this.seen.has(entry.busId)) ?? false;
  }

  /** The first read must succeed. After that, a failure is shown above the last rows. */
  async readAll(): Promise<void> {
    try {
      this.overview = await readOverview(
        this.nomad,
        this.overview?.agents.map(({ entry }) => entry),
      );
      this.errors = [];
      this.askNodes(this.overview);
    } catch (error) {
      if (!this.overview) throw error;
      this.errors = [messageOf(error)];
    }
    this.changed();
    if (!this.over.signal.aborted) this.timer = setTimeout(() => void this.readAll(), ASK_SERVERS_EVERY_MS);
  }

  readAgents(): Promise<void> {
    return Promise.resolve();
  }

  processesOf(): [] {
    return [];
  }

  watchTerminal(
    { runtimeId, tag, keeperTag }: LiveTerminal,
    size: Size,
    { output, problem }: PreviewListener,
  ): { close(): void } {
    const over = new AbortController();
    const onEvent = (event: PreviewEvent): void => {
      if (over.signal.aborted) return;
      if ('problem' in event) problem(event.problem);
      else output(Buffer.from(event.base64, 'base64'));
    };
    const watch = async (): Promise<void> => {
      const owner = this.rows.find(({ terminals }) => terminals.some((terminal) => terminal.tag === tag));
      const entry = this.overview?.agents.find((standing) => standing.entry.busId === owner?.id)?.entry;
      const options = { terminal: { runtimeId, tag, keeperTag }, size };
      try {
        if (entry) await call(this.nomad, entry, 'preview', options, { onEvent, signal: over.signal });
      } catch (error) {
        onEvent({ problem: messageOf(error) });
      }
      if (!over.signal.aborted) timer = setTimeout(() => void watch(), ASK_SERVERS_EVERY_MS);
    };
    let timer = setTimeout(() => void watch(), PREVIEW_DELAY_MS);
    return { close: () => (clearTimeout(timer), over.abort()) };
  }

  close(): Promise<void> {
    clearTimeout(this.timer);
    this.over.abort();
    for (const { over } of this.reports.values()) over.abort();
    return Promise.resolve();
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
        if (this.reports.get(nodeId) === report) this.reports.delete(nodeId);
      });
    }
  }

  private async listen(overview: Overview, entries: Entry[], signal: AbortSignal): Promise<void> {
    const note = (changes: [string, Row | null | { problem: string }][]): void => {
      if (signal.aborted) return;
      for (const [busId, word] of changes) this.seen.set(busId, word);
      this.changed();
    };
    const request = { operation: 'rows', options: { seats: entries.map(seatOf) }, version: null } as const;
    const hooks = { onEvent: (changes: RowChanges) => note(changes), signal };
    try {
      await askNode(overview, entries, (allocation) => exchange(this.nomad, allocation, request, hooks));
    } catch (error) {
      note(entries.map(({ busId }) => [busId, { problem: messageOf(error) }]));
    }
  }

  private blankRow(id: string): Row {
    const nothing = {
      tasks: [],
      terminals: [],
      processes: [],
      folder: null,
      terminal: undefined,
      trouble: null,
    };
    return {
      id,
      site: this.aimAt(''),
      desiredState: null,
      reason: null,
      ...nothing,
      state: 'unknown',
      note: '',
    };
  }

  /** No agent's host is the fleet's own, so each is shown by its bus id. */
  private aimAt(host: string): Aim {
    return { ...this.site, host };
  }

  private rowOf({ entry, notices: [notice] }: Standing): Row {
    const { busId, agent, node, record } = entry;
    const site = this.aimAt(record.host);
    const word = node ? this.seen.get(busId) : null;
    if (word && 'id' in word) {
      const terminals = word.terminals.map((terminal) => ({ ...terminal, site }));
      const terminal = terminals.find(({ tag }) => tag === word.terminal?.tag);
      const note = [word.note, notice?.message].filter(Boolean).join('; ');
      return { ...word, site, terminals, terminal, note };
    }
    const row = {
      ...this.blankRow(busId),
      site,
      desiredState: agent?.desiredState ?? null,
      ...(node && { elsewhere: { node: node.name, branch: null, memory: 0 } }),
    };
    if (word !== null) return { ...row, note: notice?.message ?? word?.problem ?? '' };
    if (!agent) return { ...row, state: 'broken', note: whyBroken(entry) };
    if (notice) return { ...row, ...standingFor(notice) };
    return {
      ...row,
      state: agent.desiredState === 'running' ? 'starting' : agent.desiredState,
      note: agent.desiredStateReason ?? '',
    };
  }
}

function standingFor({ code, message }: Notice): Pick<Row, 'state' | 'note'> {
  return {
    state: code === 'starting' || code === 'broken' || code === 'orphaned' ? code : 'held',
    note: message,
  };
}
