import fs from 'node:fs';
import * as v from 'valibot';
import { errnoOf, ifPresent, TenureError, tolerate } from '../base/errors.js';
import { listFolder, replaceFile } from '../base/files.js';
import { StoredFormat } from '../base/json.js';
import { ensureHostFolder, hostPath, identityOf, type Site } from './paths.js';

const SUFFIX = '.json';

const WORKSPACE = v.object({
  /** The real path. */
  path: v.string(),
  /** Tells this folder from a later one at the same path. */
  identity: v.string(),
});

const RENDERED_FILE = v.object({
  path: v.string(),
  /** Noted before a render is carried out, so the file may hold the content before it or after it. */
  sha256s: v.array(v.string()),
});

/** What one agent has put on this host's disks. It outlives unpublish, and is all that `gc` goes by. */
const FOOTPRINT = v.object({
  agent: v.string(),
  workspaces: v.array(WORKSPACE),
  /** Their logs are the agent's. */
  runtimeIds: v.array(v.pipe(v.string(), v.excludes('/'))),
  rendered: v.array(RENDERED_FILE),
  /** The ids of the entries that `json-upsert` put in each file. */
  jsonEntries: v.optional(v.array(v.tuple([v.string(), v.array(v.string())]))),
  /** The files of plugins and of `$ST_HOOKS` that the last render named. */
  hooks: v.optional(v.array(v.object({ path: v.string(), mustRun: v.boolean() }))),
  /** Set by unpublish, and so never for a spec that was deleted by hand. */
  unpublished: v.nullable(v.object({ retiredAtMs: v.number() })),
});

export type Workspace = v.InferOutput<typeof WORKSPACE>;
export type RenderedFile = v.InferOutput<typeof RENDERED_FILE>;
export type Footprint = v.InferOutput<typeof FOOTPRINT>;

const FORMAT = new StoredFormat(1, FOOTPRINT);

export function footprintPath(site: Site, busId: string): string {
  return hostPath(site, 'footprints', `${identityOf(site, busId)}${SUFFIX}`);
}

/** The bus ids that have a footprint. */
export function listFootprints(site: Site): string[] {
  return listFolder(hostPath(site, 'footprints'))
    .filter((name) => name.endsWith(SUFFIX) && !name.startsWith('.'))
    .map((name) => `${site.host}.${name.slice(0, -SUFFIX.length)}`);
}

export function readFootprint(site: Site, busId: string): Footprint | 'missing' | 'damaged' {
  const stored = FORMAT.read(footprintPath(site, busId));
  return typeof stored === 'string' || stored.agent === busId ? stored : 'damaged';
}

/** Undefined if it is missing or damaged, so that nothing counts as the agent's. */
export function intactFootprint(site: Site, busId: string): Footprint | undefined {
  const stored = readFootprint(site, busId);
  return typeof stored === 'string' ? undefined : stored;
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
    const empty = { agent: busId, workspaces: [], runtimeIds: [], rendered: [], unpublished: null };
    const before = intactFootprint(site, busId) ?? empty;
    const after = change(before);
    if (JSON.stringify(after) === JSON.stringify(before)) return true;
    const write = (): true => {
      replaceFile(footprintPath(site, busId), FORMAT.encode(after), {
        stagingFolder: hostPath(site, 'staging'),
      });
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
    // Prompts can be queued for an agent that is never launched.
    const hasPrompts = ifPresent(() => fs.lstatSync(hostPath(site, 'prompts', identityOf(site, busId))));
    if (before.runtimeIds.length === 0 && before.rendered.length === 0 && !hasPrompts) return before;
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
