import { judgeLaunch } from '../backends/backends.js';
import { type Launch, unjudged } from '../backends/judge.js';
import { readRecord, readRecords, type RecordListing } from '../backends/record-store.js';
import type { Stopper } from '../backends/stopper.js';
import { messageOf, type TenureError } from '../base/errors.js';
import type { Declarations } from '../catalog/declarations.js';
import { findForeignRuntime } from '../catalog/foreign-runtime.js';
import type { Site } from '../catalog/paths.js';
import { judgeStamp, stampError, type StampVerdict } from '../catalog/stamp.js';
import { findMembers } from '../process/members.js';
import type { ScanMemory } from '../process/scan-memory.js';
import { type ProcessTable, scanProcesses } from '../process/table.js';
import { AgentIndex } from './agent-index.js';
import { type HistoryRead, readHistories } from './history.js';
import type { FullObservation, Observation, Stray } from './observation.js';

export interface ObserveOptions {
  /** Default: every agent that the host has any trace of. */
  busIds?: readonly string[] | undefined;
  /** Read only these records, besides the declared ones. Quick, but no proof of absence. */
  onlyRuntimeIds?: readonly string[] | undefined;
  /** Scan even if this machine does not own the host. What is found is real, but nothing is proven absent. */
  asIfStamped?: boolean;
  stopper?: Stopper | undefined;
  /** For callers that observe again and again. */
  memory?: ScanMemory | undefined;
}

/**
 * The one way to find out what runs on a host: specs, then records, then the process table. Taking the specs as
 * an argument makes every caller keep that order. A scan judges only records read before it began.
 */
export async function observe(
  site: Site,
  declarations: Declarations,
  options: ObserveOptions = {},
): Promise<Observation> {
  const errors: string[] = [];
  const failed = (error: unknown): void => void errors.push(messageOf(error));
  const asked = options.busIds ?? knownBusIds(site, declarations);
  const foreign = await findForeignRuntime(site, declarations, asked).catch(failed);
  const verdict: StampVerdict = options.asIfStamped
    ? { kind: 'local', paths: [site.catalog] }
    : judgeStamp(site, options.busIds?.length === 1 ? options.busIds[0] : undefined);
  const index = new AgentIndex(site, declarations, verdict.kind === 'local' ? verdict.paths : [], asked);
  const finish = (table: ProcessTable | null, refusal: TenureError | null, unknown?: string): Observation => {
    for (const agent of index.agents.values()) {
      agent.unknown = unknown ?? null;
      agent.foreign = foreign?.message ?? null;
    }
    return { agents: index.agents, unowned: index.unowned, table, refusal, errors };
  };
  if (verdict.kind !== 'local') return finish(null, foreign ?? stampError(verdict), verdict.message);

  const only = options.onlyRuntimeIds && new Set([...options.onlyRuntimeIds, ...index.declarers.keys()]);
  let listing: RecordListing = { records: [], obstacles: [] };
  let histories = new Map<string, HistoryRead>();
  try {
    listing = readRecords(site, only);
    histories = readHistories(site, only ?? (options.busIds && index.runtimeIdsIn(listing)));
  } catch (error) {
    failed(error);
  }
  if (options.busIds === undefined) index.addOwnersOf(listing, histories);

  const table =
    options.memory?.scan((tag) => !options.busIds || index.agentOfTag(tag) !== undefined) ?? scanProcesses();
  if (table.error !== null) errors.push(table.error);
  const remembered = (tag: string): ReturnType<Stopper['remembered']> =>
    options.stopper?.remembered(tag) ?? [];
  index.place(listing, histories, (record) =>
    withLateExit(site, judgeLaunch(record, table, remembered(record.tag))),
  );

  const recorded = new Set(listing.records.map((record) => record.tag));
  const unrecorded = [...new Set([...table.byTag.keys(), ...(options.stopper?.tags ?? [])])]
    .filter((tag) => !recorded.has(tag) && index.agentOfTag(tag))
    .map((tag): Stray => ({ tag, members: findMembers(table, tag, remembered(tag)) }));
  for (const { tag, members } of unrecorded)
    if (members.length === 0 && table.complete) options.stopper?.forget(tag);
  try {
    placeUnrecorded(site, index, unrecorded, table);
  } catch (error) {
    failed(error);
  }
  return finish(table, foreign ?? null, errors[0]);
}

/** An observation with no short cut, which is the only kind that can prove an agent absent. */
export async function observeFully(
  site: Site,
  declarations: Declarations,
  busIds: readonly string[],
  stopper?: Stopper,
): Promise<FullObservation> {
  return { ...(await observe(site, declarations, { busIds, stopper })), isFull: true };
}

/** The keeper may have recorded the exit, and left, between the read and the scan. */
function withLateExit(site: Site, launch: Launch): Launch {
  const { record } = launch;
  const exited = launch.state === 'vanished' && readRecord(site, record.runtimeId, record.tag)?.exited;
  return exited ? { ...launch, state: 'exited', record: { ...record, exited } } : launch;
}

/** A tag without a record may only have been claimed since the records were read, so they are read again. */
function placeUnrecorded(site: Site, index: AgentIndex, unrecorded: Stray[], table: ProcessTable): void {
  const alive = unrecorded.filter((stray) => stray.members.length > 0);
  if (alive.length === 0) return;
  const records = new Map(readRecords(site).records.map((record) => [record.tag, record]));
  for (const stray of alive) {
    const record = records.get(stray.tag);
    const agent = index.agentOfTag(stray.tag);
    if (record) agent?.launches.push(unjudged(record, table));
    else agent?.strays.push(stray);
  }
}

function knownBusIds(site: Site, declarations: Declarations): string[] {
  const seats = declarations.seats.filter((seat) => seat.host === site.host).map((seat) => seat.busId);
  return [...new Set([...declarations.busIdsOn(site.host), ...seats])];
}
