import fs from 'node:fs';
import { basename, join, relative } from 'node:path';
import * as v from 'valibot';
import { ifPresent, tolerate } from '../base/errors.js';
import { listFolder, listIfFolder, syncFolder, textIfPresent, writeFile } from '../base/files.js';
import { sha256 } from '../base/hash.js';
import { StoredFormat } from '../base/json.js';
import type { AgentId } from '../spec/place.js';
import { JOURNAL_LINE } from './journal.js';
import { canonicalSpecPath, hostPath, privateFolder, type Site } from './paths.js';
import { digestOnDisk } from './spec-file.js';

/*
 * Unpublish leaves an agent's mail, context, links and presence in the seat, and an editor can fill that again at any
 * time. So a departure lists which files were the old agent's. It is a file `<time>-<writer>` in a folder for the seat:
 * a `.draft` while the spec is still there, and then `.json` until those files have been put away.
 */

/** A message, a link or a decision. */
export const TIMED_NAME = /^\d{13}-[0-9a-z]{6}\.md$/;
// The inbox comes before the archive, since a name in both counts as archived.
const WRITTEN_ONCE = ['inbox', 'archive', 'links', 'context/decisions'].map((name) => `resources/${name}`);
const REWRITTEN = ['resources/context/now.md', 'resources/context/now.previous.md', 'status'];

export const PATH_IN_SEAT = v.pipe(
  v.string(),
  v.check((path) => path.split('/').every((name) => !['', '.', '..'].includes(name))),
);
/** Assets, each with the digests at which it is as a set wrote it. */
export const ASSET_DIGESTS = v.array(v.tuple([PATH_IN_SEAT, v.array(v.string())]));
export type AssetDigests = v.InferOutput<typeof ASSET_DIGESTS>;

const FORMAT = new StoredFormat(
  1,
  v.object({ files: v.array(v.string()), assets: v.optional(ASSET_DIGESTS) }),
);

export interface Departure {
  atMs: number;
  /** As `knownBy` gives them. Null if there is no list, so that only the files' times can tell. */
  files: ReadonlySet<string> | null;
  assets?: AssetDigests | undefined;
}

// Host and identity together can be longer than a file name may be, hence a hash.
export function seatKey(catalog: string, specPath: string): string {
  return sha256(relative(catalog, specPath));
}

export function keyOfAgent(catalog: string, { host, identity }: AgentId): string {
  return seatKey(catalog, canonicalSpecPath(catalog, host, identity));
}

/** Without `key`, the folder of them all. */
export function departuresFolder(catalog: string, key = ''): string {
  return join(privateFolder(catalog), 'departures', key);
}

/** The files, relative to the seat, that tenure would show as its agent's own. */
export function ownFilesIn(seat: string): string[] {
  const writtenOnce = WRITTEN_ONCE.flatMap((folder) =>
    listIfFolder(join(seat, folder))
      .filter((name) => (folder.endsWith('decisions') ? name.endsWith('.md') : TIMED_NAME.test(name)))
      .map((name) => `${folder}/${name}`),
  );
  const isFile = (path: string): boolean =>
    tolerate(['ENOENT', 'ENOTDIR'], () => fs.statSync(join(seat, path)))?.isFile() ?? false;
  return [...writtenOnce, ...REWRITTEN.filter(isFile)];
}

export function isRewritten(path: string): boolean {
  return REWRITTEN.includes(path);
}

/** It stays the same when a message is archived, a context becomes the previous one, or git writes the file again. */
export function knownBy(seat: string, path: string): string {
  return isRewritten(path) ? (digestOnDisk(join(seat, path)) ?? '') : basename(path);
}

export function encodeDeparture(seat: string, paths: string[], assets: AssetDigests): string {
  return FORMAT.encode({ files: paths.map((path) => knownBy(seat, path)), assets });
}

/** Makes a writer's draft count. Safe to repeat. */
export function confirmDeparture(catalog: string, key: string, writer: string): void {
  const folder = departuresFolder(catalog, key);
  const draft = listFolder(folder).find((name) => name.endsWith(`-${writer}.draft`));
  if (draft === undefined) return;
  ifPresent(() => fs.renameSync(join(folder, draft), join(folder, draft.replace(/draft$/, 'json'))));
  syncFolder(folder);
}

/** Those whose files may still be in place, oldest first. */
export function openDepartures(catalog: string, key: string): (Departure & { path: string })[] {
  const folder = departuresFolder(catalog, key);
  return listFolder(folder)
    .filter((name) => name.endsWith('.json'))
    .sort()
    .flatMap((name) => {
      const path = join(folder, name);
      const stored = FORMAT.read(path);
      if (stored === 'missing') return [];
      const atMs = parseInt(name);
      if (stored === 'damaged') return { path, atMs, files: null };
      return { path, atMs, files: new Set(stored.files), assets: stored.assets };
    });
}

/** Keeps only its time. */
export function closeDeparture(folder: string, { atMs, path }: { atMs: number; path?: string }): void {
  writeFile(join(folder, `${atMs}.done`), '');
  if (path !== undefined) fs.rmSync(path, { force: true });
}

/** When agents of this name gave up the seat, oldest first. With `orTried`, a draft counts too. */
export function departureTimes(catalog: string, id: AgentId, orTried = false): number[] {
  return listFolder(departuresFolder(catalog, keyOfAgent(catalog, id)))
    .filter((name) => orTried || !name.endsWith('.draft'))
    .sort()
    .map((name) => parseInt(name));
}

/** By bus id, when each agent of the receipts was last unpublished. */
export function readUnpublishTimes(site: Site): Map<string, number> {
  const times = new Map<string, number>();
  for (const path of ['.1', ''].map((end) => hostPath(site, 'receipts.jsonl') + end))
    for (const line of textIfPresent(path)?.split('\n') ?? []) {
      const event = line.includes('"unpublish"') ? JOURNAL_LINE.decode(line, path) : 'damaged';
      if (event !== 'damaged' && event.type === 'unpublish' && event.agent !== null)
        times.set(event.agent, Date.parse(event.at));
    }
  return times;
}
