import fs from 'node:fs';
import { errnoOf, ifPresent, TenureError, tolerate } from '../base/errors.js';
import { listFolder, readVersioned, replaceFile } from '../base/files.js';
import { ensureHostFolder, hostPath, type Site } from './paths.js';

const FORMAT_VERSION = 1;
const SUFFIX = '.json';

export interface Workspace {
  /** The real path. */
  path: string;
  /** Tells this folder from a later one at the same path. */
  identity: string;
}

export interface RenderedFile {
  path: string;
  /** Noted before a render is carried out, so the file may hold the content before it or after it. */
  sha256s: string[];
}

/** What one agent has put on this host's disks. It outlives unpublish, and is all that `gc` goes by. */
export interface Footprint {
  agent: string;
  workspaces: Workspace[];
  /** Their logs are the agent's. */
  runtimeIds: string[];
  rendered: RenderedFile[];
  /** Set by unpublish, and so never for a spec that was deleted by hand. */
  unpublished: { retiredAtMs: number } | null;
}

export function footprintPath(site: Site, busId: string): string {
  // A whole bus id may be too long for a file name.
  return hostPath(site, 'footprints', `${busId.slice(site.host.length + 1)}${SUFFIX}`);
}

/** The bus ids that have a footprint. */
export function listFootprints(site: Site): string[] {
  return listFolder(hostPath(site, 'footprints'))
    .filter((name) => name.endsWith(SUFFIX) && !name.startsWith('.'))
    .map((name) => `${site.host}.${name.slice(0, -SUFFIX.length)}`);
}

export function readFootprint(site: Site, busId: string): Footprint | 'missing' | 'damaged' {
  const stored = readVersioned<Footprint>(footprintPath(site, busId), FORMAT_VERSION);
  if (typeof stored === 'string') return stored;
  const { agent, workspaces, runtimeIds, rendered, unpublished } = stored;
  const isListOf = <T>(list: T[], check: (item: T | null) => boolean): boolean =>
    Array.isArray(list) && list.every(check);
  const isWhole =
    agent === busId &&
    isListOf(workspaces, (one) => typeof one?.path === 'string' && typeof one.identity === 'string') &&
    isListOf(runtimeIds, (id) => typeof id === 'string' && !id.includes('/')) &&
    isListOf(rendered, (one) => typeof one?.path === 'string' && Array.isArray(one.sha256s)) &&
    (unpublished === null || typeof unpublished?.retiredAtMs === 'number');
  return isWhole ? { agent, workspaces, runtimeIds, rendered, unpublished } : 'damaged';
}

/**
 * Writes only if `change` changes something. False if that could not be done, which fails no caller:
 * what a footprint lacks is only never offered for deletion.
 */
export function updateFootprint(
  site: Site,
  busId: string,
  change: (before: Footprint) => Footprint,
): boolean {
  try {
    const stored = readFootprint(site, busId);
    const empty = { agent: busId, workspaces: [], runtimeIds: [], rendered: [], unpublished: null };
    const before = typeof stored === 'string' ? empty : stored;
    const after = change(before);
    if (JSON.stringify(after) === JSON.stringify(before)) return true;
    const write = (): true => {
      const text = `${JSON.stringify({ version: FORMAT_VERSION, ...after })}\n`;
      replaceFile(footprintPath(site, busId), text, { stagingFolder: hostPath(site, 'staging') });
      return true;
    };
    if (ifPresent(write)) return true;
    ensureHostFolder(site, 'footprints', 'staging');
    return write();
  } catch (error) {
    if (errnoOf(error) === undefined && !(error instanceof TenureError)) throw error;
    return false;
  }
}

/** Called once the agent is proven to have ended, and before its spec goes, so that no crash can skip it. */
export function markUnpublished(site: Site, busId: string, specPath: string): void {
  updateFootprint(site, busId, (before) => {
    if (before.runtimeIds.length === 0 && before.rendered.length === 0) return before;
    const retiredAtMs =
      ifPresent(() => lastEditMs(specPath)) ?? before.unpublished?.retiredAtMs ?? Date.now();
    return { ...before, unpublished: { retiredAtMs } };
  });
}

/** The latest that a retired spec can have become so. A copy keeps an mtime, but cannot keep a ctime. */
export function lastEditMs(specPath: string): number {
  return Math.floor(Math.max(fs.lstatSync(specPath).ctimeMs, fs.statSync(specPath).ctimeMs));
}

/** Undefined if no folder is there. */
export function identifyFolder(path: string): string | undefined {
  const stat = tolerate(['ENOENT', 'ENOTDIR'], () => fs.statSync(path, { bigint: true }));
  if (!stat?.isDirectory()) return undefined;
  // Inodes are reused at once and device numbers change at a reboot, so the time of birth is the better half.
  return stat.birthtimeNs > 0n
    ? `inode ${stat.ino} born ${stat.birthtimeNs}`
    : `inode ${stat.ino} on ${stat.dev}`;
}
