import fs from 'node:fs';
import { dirname, join } from 'node:path';
import * as v from 'valibot';
import { ifPresent, messageOf, TenureError } from '../../base/errors.js';
import { makeFolderDurably } from '../../base/files.js';
import { sha256 } from '../../base/hash.js';
import { StoredFormat } from '../../base/json.js';
import { recordEvent } from '../../catalog/journal.js';
import { canonicalSpecPath, ensureHostFolder, hostPath, identityOf, type Site } from '../../catalog/paths.js';
import { digestOnDisk, readSpecFile } from '../../catalog/spec-file.js';
import { FencedOut, type Transaction } from '../../catalog/transaction.js';
import { withWriterLock } from '../../catalog/writer-lock.js';
import { isHistory, missingAssets, placeAssets } from '../../lifecycle/assets.js';
import { setDesiredState } from '../../spec/edit.js';
import type { Version } from '../store/entry.js';
import { type PackedFile, unpack } from '../store/files.js';

/** Which version of its variable a node's catalog holds. The supervisor and each call write it, under the writer lock. */
const STATE = v.object({
  index: v.number(),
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

/** Lets `write` bring the seat to the version `index`, unless it has that or a later one. No crash lets an older one in. */
export async function advance(
  site: Site,
  index: number,
  write: (transaction: Transaction, before: State) => Partial<State> | void,
): Promise<void> {
  const isDue = (state: State): boolean => index > state.index || (index === state.index && !state.isWhole);
  if (!isDue(readState(site))) return;
  makeFolderDurably(site.catalog);
  await withWriterLock(site.catalog, {}, (transaction) => {
    const before = readState(site);
    if (!isDue(before)) return;
    ensureHostFolder(site);
    const note = (state: State): void =>
      transaction.write(hostPath(site, 'cluster.json'), FORMAT.encode(state));
    note({ ...before, index, isWhole: false });
    note({ ...before, ...write(transaction, before), index, isWhole: true });
  });
}

/** Puts a version of the variable into the seat. */
export function takeIn(site: Site, busId: string, { index, spec, assets }: Version): Promise<void> {
  const path = specPathOf(site, busId);
  return advance(site, index, (transaction, state) => {
    makeFolderDurably(dirname(path));
    let written = state.assets;
    try {
      written = updateAssets(transaction, dirname(path), state.assets, assets);
    } catch (error) {
      if (error instanceof FencedOut) throw error;
      // The spec must still get through, since it may be a retirement.
      process.stderr.write(`the assets of ${busId} were not updated: ${messageOf(error)}\n`);
    }
    const [before, digest] = [ifPresent(() => readSpecFile(path)), sha256(spec)];
    if (before?.sha256 !== digest) {
      transaction.writeSpec(path, Buffer.from(spec), before);
      const details = { sha256: digest, beforeSha256: before?.sha256 ?? null };
      recordEvent(site, { type: 'publish', agent: busId, message: `sha256 ${digest}`, details });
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
    if (
      !isHistory(path) &&
      ifPresent(() => fs.lstatSync(join(seat, path)))?.isFile() &&
      digestOnDisk(join(seat, path)) === digest
    )
      transaction.discard(join(seat, path));
  placeAssets(transaction, seat, missingAssets(seat, changed));
  return wanted.flatMap(({ path, file }) => (file ? { path, sha256: file.sha256, mode: file.mode } : []));
}

/** Retires the agent on this node alone, unless a version after `index` has come. That or any later one undoes it. */
export function retireHere(
  site: Site,
  busId: string,
  index: number,
): Promise<{ sha256: string | null } | 'superseded'> {
  const path = specPathOf(site, busId);
  return withWriterLock(site.catalog, {}, (transaction) => {
    const state = readState(site);
    if (state.index > index) return 'superseded';
    transaction.write(hostPath(site, 'cluster.json'), FORMAT.encode({ ...state, index, isWhole: true }));
    const before = ifPresent(() => readSpecFile(path));
    if (!before) return { sha256: null };
    const retired = setDesiredState(before.bytes, 0, 'retired', null);
    transaction.writeSpec(path, retired, before);
    return { sha256: sha256(retired) };
  });
}
