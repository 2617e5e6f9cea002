import type { SentSignal } from '../backends/stopper.js';
import { ifPresent, TenureError } from '../base/errors.js';
import { parseDigest } from '../base/hash.js';
import { asResult, type Failure } from '../base/result.js';
import { type Declarations, refuseFailedReads } from '../catalog/declarations.js';
import { SpecReader } from '../catalog/discover.js';
import { markUnpublished } from '../catalog/footprint.js';
import { issuesOfSpec } from '../catalog/issue.js';
import { recordEvent } from '../catalog/journal.js';
import { checkName } from '../catalog/names.js';
import { commandFor, openSite, type SiteOptions } from '../catalog/site.js';
import { digestOnDisk, readSpecFile, refuseSymlinks } from '../catalog/spec-file.js';
import { judgeStamp } from '../catalog/stamp.js';
import { FencedOut, type Transaction } from '../catalog/transaction.js';
import { withWriterLock, type WriterOptions } from '../catalog/writer-lock.js';
import { observe } from '../observe/observe.js';
import { describeBlockers, type Evidence, proveAbsence } from '../observe/proof.js';
import { invalidSpec } from './admission.js';
import { forgetEdit } from './edit-receipt.js';
import { describeConflict } from './publish.js';
import { possibleSeats, refuseOtherPlaces, type Seat } from './seat.js';

export interface UnpublishOptions extends SiteOptions, WriterOptions {
  /** The whole bus id, `<host>.<identity>`. */
  id: string;
  /** The digest of the retired spec. */
  expectSha256: string;
}

interface UnpublishFields extends Evidence {
  schema: 'tenure.agent-unpublish.v1';
  busId: string;
  path: string;
  /** Null only from a repeated `retire --unpublish`, which has no spec left to expect. */
  expectedSha256: string | null;
  /** Null if the seat held no spec. */
  actualSha256: string | null;
  /** Only from `retire --unpublish`. */
  signals?: SentSignal[];
}

export interface Unpublished extends UnpublishFields {
  status: 'removed' | 'unchanged';
}

export interface UnpublishRefused extends UnpublishFields {
  status: 'generation-conflict' | 'retirement-pending';
  message: string;
}

export type UnpublishResult = Unpublished | UnpublishRefused | Failure<'tenure.agent-unpublish.v1'>;

type Answer = Omit<Unpublished, 'schema'> | Omit<UnpublishRefused, 'schema'>;

/** Removes a retired agent's `agent.kdl`, and nothing else, once it is proven that nothing of it runs. */
export function unpublish(options: UnpublishOptions): Promise<UnpublishResult> {
  return asResult('tenure.agent-unpublish.v1', async () => {
    checkName(options.id);
    const expectedSha256 = parseDigest(options.expectSha256, '--expect-sha256');
    const site = openSite(options);
    const reader = new SpecReader({ ...site, host: findSeat(site.catalog, options.id)?.host ?? site.host });
    await reader.warmUp();
    return unpublishFrom(reader, options.id, expectedSha256, options);
  });
}

export function unpublishFrom(
  reader: SpecReader,
  busId: string,
  expectedSha256: string | null,
  options: WriterOptions,
): Promise<UnpublishResult> {
  return asResult('tenure.agent-unpublish.v1', () =>
    withWriterLock(reader.site.catalog, options, (transaction) =>
      unpublishLocked(transaction, reader, busId, expectedSha256),
    ),
  );
}

async function unpublishLocked(
  transaction: Transaction,
  anyReader: SpecReader,
  busId: string,
  expectedSha256: string | null,
): Promise<Answer> {
  const { catalog } = anyReader.site;
  const seat = findSeat(catalog, busId);
  const reader = seat ? anyReader.forHost(seat.host) : anyReader;
  if (seat) refuseSymlinks(catalog, seat.path);
  const read = seat && ifPresent(() => readSpecFile(seat.path));
  const fields = { busId, path: seat?.path ?? '', expectedSha256, actualSha256: read?.sha256 ?? null };
  const conflict = (actualSha256: string | null, note = ''): Answer => {
    const message = describeConflict(fields.path, expectedSha256, actualSha256, busId) + note;
    return { status: 'generation-conflict', ...fields, actualSha256, backends: [], tasks: [], message };
  };
  // Editors take no lock. If one has saved, this starts over, and then finds the conflict.
  const requireUnchanged = (): void => {
    if (seat && digestOnDisk(seat.path) !== fields.actualSha256) throw new FencedOut();
  };
  if (read && read.sha256 !== expectedSha256) return conflict(read.sha256);

  if (read) await reader.distrustCacheFor(read);
  const declarations = await reader.read();
  refuseFailedReads(declarations.failedReads);
  requireUnchanged();
  if (seat && read) requireRetired(declarations, busId, seat, read.sha256);
  refuseOtherPlaces(declarations, busId, read && seat?.path);
  if (!seat) throw notFound(declarations, busId);

  const { site } = reader;
  const proof = proveAbsence(site, await observe(site, declarations, { busIds: [busId] }), busId);
  requireUnchanged();
  const evidence = { backends: proof.backends, tasks: proof.tasks };
  if (proof.verdict === 'unknown') throw proof.error;
  if (proof.verdict === 'pending') {
    const remedy = read
      ? commandFor(site, 'agent', 'retire', busId, '--wait')
      : commandFor(site, 'down', '--agent', busId);
    const message = `${busId} has not ended: ${describeBlockers(proof.tasks)}. To end it: ${remedy}`;
    return { status: 'retirement-pending', ...fields, ...evidence, message };
  }
  if (!read && !seat.exists) throw notFound(declarations, busId);

  markUnpublished(site, busId, seat.path);
  if (!read) return { status: 'unchanged', ...fields, ...evidence };
  const settlement = transaction.removeSpec(seat.path, read.sha256);
  if (settlement.kind === 'kept')
    return conflict(
      settlement.sha256,
      settlement.path === seat.path ? '' : ` (the bytes found there are kept in ${settlement.path})`,
    );
  forgetEdit(transaction, catalog, busId);
  recordEvent(site, {
    type: 'unpublish',
    agent: busId,
    message: `sha256 ${read.sha256}`,
    details: { sha256: read.sha256 },
  });
  return { status: 'removed', ...fields, ...evidence };
}

/** Without a seat, a host that has run here may still hold records or strays of the agent. */
function findSeat(catalog: string, busId: string): Seat | undefined {
  return possibleSeats(catalog, busId).find(
    ({ exists, host }) => exists || judgeStamp({ catalog, host }).kind !== 'unstamped',
  );
}

function requireRetired(
  declarations: Declarations,
  busId: string,
  { path, host }: Seat,
  sha256: string,
): void {
  const file = declarations.files.find((found) => found.path === path);
  if (!file) throw new TenureError('invalid-spec', `${path} does not name its host; add host "${host}".`);
  const issues = issuesOfSpec(path, file, busId);
  if (issues.some((issue) => issue.severity === 'error')) throw invalidSpec(issues);
  if (file.sha256 !== sha256) throw new FencedOut();
  const agent = file.nodes.length === 1 ? file.nodes[0]?.agent : undefined;
  if (agent?.busId !== busId || agent.host !== host) {
    const declared = file.nodes.map((node) => node.id?.busId).join(' and ');
    throw new TenureError(
      'invalid-spec',
      `${path} must declare ${busId} alone, but declares ${declared}. Give each agent its own seat.`,
    );
  }
  if (agent.desiredState === 'retired') return;
  const command = commandFor(declarations.site, 'agent', 'retire', busId, '--wait');
  throw new TenureError(
    'not-retired',
    `${busId} is declared ${agent.desiredState}, not retired. To retire it: ${command}`,
  );
}

function notFound(declarations: Declarations, busId: string): TenureError {
  const meant = [...declarations.all, ...declarations.seats].find(({ identity }) => identity === busId);
  const advice = meant
    ? `Unpublish takes the whole bus id: ${meant.busId}`
    : `To list agents: ${commandFor(declarations.site, 'ls')}`;
  return new TenureError('not-found', `There is no agent ${busId}, and no seat or trace of one. ${advice}`);
}
