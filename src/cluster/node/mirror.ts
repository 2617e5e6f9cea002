import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as v from 'valibot';
import { ifPresent, messageOf, TenureError } from '../../base/errors.js';
import { makeFolderDurably } from '../../base/files.js';
import { sha256 } from '../../base/hash.js';
import { StoredFormat } from '../../base/json.js';
import { canonicalSpecPath, ensureHostFolder, hostPath, identityOf, type Site } from '../../catalog/paths.js';
import { digestOfPlainFile, digestOnDisk, readSpecFile } from '../../catalog/spec-file.js';
import { FencedOut, type Transaction } from '../../catalog/transaction.js';
import { withWriterLock } from '../../catalog/writer-lock.js';
import { isHistory, missingAssets, placeAssets } from '../../operations/lifecycle/assets.js';
import type { BundleEntry } from '../../operations/lifecycle/bundle.js';
import { recordPublish } from '../../operations/lifecycle/publish.js';
import { setDesiredState } from '../../spec/edit.js';
import { isSameVersion, type Version } from '../store/entry.js';
import { type PackedFile, unpack } from '../store/files.js';
import { clusterCommand } from '../store/lookup.js';
import { log } from './log.js';

/** Which version of its variable a node's catalog holds. The supervisor and each call write it, under the writer lock. */
const STATE = v.object({
  index: v.number(),
  time: v.optional(v.number()),
  /** `done`: at that version a move has taken the agent from here. `forgotten`: the servers have gone back past it. */
  release: v.optional(v.picklist(['done', 'forgotten'])),
  /** False from before the first file of that version is written until after the last. */
  isWhole: v.boolean(),
  /** The assets as they were last written. */
  assets: v.array(v.object({ path: v.string(), sha256: v.string(), mode: v.number() })),
});
type State = v.InferOutput<typeof STATE>;

const FORMAT = new StoredFormat(1, STATE);

function readState(site: Site): State {
  const path = hostPath(site, 'cluster.json');
  const state = FORMAT.read(path);
  if (state === 'damaged') throw new TenureError('runtime-unknown', `${path} is damaged; delete it.`);
  return state === 'missing' ? { index: 0, isWhole: true, assets: [] } : state;
}

export function specPathOf(site: Site, busId: string): string {
  return canonicalSpecPath(site.catalog, site.host, identityOf(site, busId));
}

function holds({ index, time, isWhole }: State, version: Version): boolean {
  return isWhole && isSameVersion({ index, time: time ?? version.time }, version);
}

function noteState(transaction: Transaction, site: Site, state: State): void {
  transaction.write(hostPath(site, 'cluster.json'), FORMAT.encode(state));
}

/**
 * Unless the seat holds `known`, lets `write` bring it to what `readLatest` gets from the leader. Indexes cannot say
 * which version is the later one, since a restore sets them back. But a read is later than all that the seat held when
 * it began, so it counts only if nobody has written here since.
 */
export async function advance(
  site: Site,
  known: Version,
  readLatest: () => Promise<Version | null>,
  write: (transaction: Transaction, version: Version, before: State) => Partial<State> | void,
): Promise<void> {
  for (let isDone = false; !isDone;) {
    const seen = readState(site);
    if (holds(seen, known)) return;
    const version = await readLatest();
    if (!version || holds(seen, version)) return;
    makeFolderDurably(site.catalog);
    isDone = await withWriterLock(site.catalog, {}, (transaction) => {
      if (!isDeepStrictEqual(readState(site), seen)) return false;
      ensureHostFolder(site);
      if (seen.release === 'forgotten' || (seen.release === 'done' && version.index < seen.index)) {
        noteState(transaction, site, { ...seen, release: 'forgotten' });
        throw forgottenMove(version);
      }
      const state = { index: version.index, time: version.time, assets: seen.assets };
      noteState(transaction, site, { ...state, isWhole: false });
      noteState(transaction, site, { ...state, ...write(transaction, version, seen), isWhole: true });
      return true;
    });
  }
}

/** To start it here again would make a twin, and a proof here would be false. */
function forgottenMove({ record: { host, identity } }: Version): TenureError {
  const busId = `${host}.${identity}`;
  const command = clusterCommand('agent', 'move', busId, '--to', 'NODE', '--take-over');
  return new TenureError(
    'runtime-unknown',
    `The servers have gone back to before a move of ${busId}, so it may still run where it went. End it there. Then: ${command}`,
  );
}

/** Puts the variable into the seat, unless that holds `known` or the agent belongs here no more. */
export function takeIn(
  site: Site,
  busId: string,
  known: Version,
  reread: () => Promise<Version | null>,
): Promise<void> {
  const path = specPathOf(site, busId);
  const readLatest = async (): Promise<Version | null> => {
    const latest = await reread();
    return latest?.record.incarnation === known.record.incarnation ? latest : null;
  };
  return advance(site, known, readLatest, (transaction, { spec, assets }, state) => {
    makeFolderDurably(dirname(path));
    let written = state.assets;
    try {
      written = updateAssets(transaction, dirname(path), state.assets, assets);
    } catch (error) {
      if (error instanceof FencedOut) throw error;
      // The spec must still get through, since it may be a retirement.
      log(`the assets of ${busId} were not updated: ${messageOf(error)}`);
    }
    const [before, digest] = [ifPresent(() => readSpecFile(path)), sha256(spec)];
    if (before?.sha256 !== digest) {
      transaction.writeSpec(path, Buffer.from(spec), before);
      recordPublish(site, busId, { sha256: digest, beforeSha256: before?.sha256 ?? null });
    }
    return { assets: written };
  });
}

/** A file that the agent has changed stays, until the variable changes it too. */
function updateAssets(
  transaction: Transaction,
  seat: string,
  before: State['assets'],
  packed: PackedFile[],
): State['assets'] {
  const wanted = packed.map(unpack);
  const earlier = new Map(before.map((one) => [one.path, one]));
  const changed = wanted.filter(({ path, file }) => {
    const known = earlier.get(path);
    return (
      !file ||
      known?.sha256 !== file.sha256 ||
      known.mode !== file.mode ||
      digestOnDisk(join(seat, path)) === null
    );
  });
  for (const { path } of wanted) earlier.delete(path);
  for (const { path, sha256: digest } of earlier.values())
    if (!isHistory(path) && digestOfPlainFile(seat, path) === digest) transaction.discard(join(seat, path));
  placeAssets(transaction, seat, missingAssets(seat, changed).map(asPrivate));
  return wanted.flatMap(({ path, file }) => (file ? { path, sha256: file.sha256, mode: file.mode } : []));
}

/** A mode from the publisher's machine says nothing of who may read it on this one. */
function asPrivate({ path, file }: BundleEntry): BundleEntry {
  return { path, file: file && { ...file, mode: file.mode & 0o700 } };
}

/** Retires the agent on this node alone. Short of a take-over, the seat must hold `version`, and a later one undoes it. */
export function retireHere(
  site: Site,
  busId: string,
  version: Version,
  isTakenOver: boolean,
): Promise<{ sha256: string | null } | 'superseded'> {
  const path = specPathOf(site, busId);
  return withWriterLock(site.catalog, {}, (transaction) => {
    const state = readState(site);
    if (!isTakenOver && !holds(state, version)) return 'superseded';
    noteState(transaction, site, {
      ...state,
      index: version.index,
      time: version.time,
      release: 'done',
      isWhole: true,
    });
    const before = ifPresent(() => readSpecFile(path));
    if (!before) return { sha256: null };
    const retired = setDesiredState(before.bytes, 0, 'retired', null);
    transaction.writeSpec(path, retired, before);
    return { sha256: sha256(retired) };
  });
}
