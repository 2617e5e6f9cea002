import { messageOf, type TenureError } from '../../base/errors.js';
import type { Declarations } from '../../catalog/declarations.js';
import { findForeignRuntime } from '../../catalog/foreign-runtime.js';
import type { Site } from '../../catalog/paths.js';
import { findEscapees } from '../../platform/escapees.js';
import { folderIdentity } from '../../platform/marks.js';
import type { ScanMemory } from '../../platform/scan-memory.js';
import { type ProcessTable, scanProcesses } from '../../platform/table.js';
import { judgeRecord, type Launch } from '../judge.js';
import { readRecord, readRecords, type RecordListing } from '../record-store.js';
import type { Stopper } from '../stopper.js';
import { AgentIndex } from './agent-index.js';
import { type HistoryRead, readHistories } from './history.js';
import type { FullObservation, Observation } from './observation.js';
import { Ownership } from './ownership.js';
import { judgeStamp, stampError, type StampVerdict } from './stamp.js';
import { describeSuspects, placeUnrecorded } from './strays.js';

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
    ? { kind: 'local', paths: [site.catalog], earlierFolders: [] }
    : judgeStamp(site, options.busIds?.length === 1 ? options.busIds[0] : undefined);
  const { paths = [], earlierFolders = [] } = verdict.kind === 'local' ? verdict : {};
  const names = { paths, earlierFolders, folder: folderIdentity(site.catalog) };
  const index = new AgentIndex(site, declarations, names, asked);
  const finish = (table: ProcessTable | null, refusal: TenureError | null, unknown?: string): Observation => {
    for (const agent of index.agents.values()) {
      agent.blindness = unknown ?? agent.blindness;
      agent.unknown = agent.blindness ?? describeSuspects(agent);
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

  const ours = new Set(
    listing.records.flatMap(({ claim, tag }) => (claim && index.agents.has(claim.agent) ? tag : [])),
  );
  const table =
    options.memory?.scan(
      (tag, mark) => !options.busIds || index.agentOfTag(tag, mark) !== undefined || ours.has(tag),
    ) ?? scanProcesses();
  if (table.error !== null) errors.push(table.error);
  const remembered = (tag: string): ReturnType<Stopper['remembered']> =>
    options.stopper?.remembered(tag) ?? [];
  const ownership = new Ownership(site, names, table);
  index.place(listing, histories, (record) =>
    ownership.unlessCopied(withLateExit(site, judgeRecord(record, table, remembered(record.tag)))),
  );
  try {
    placeUnrecorded(site, { index, ownership, table, listing, stopper: options.stopper });
    index.placeEscapees(findEscapees(table));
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

function knownBusIds(site: Site, declarations: Declarations): string[] {
  const seats = declarations.seats.filter((seat) => seat.host === site.host).map((seat) => seat.busId);
  return [...new Set([...declarations.busIdsOn(site.host), ...seats])];
}
