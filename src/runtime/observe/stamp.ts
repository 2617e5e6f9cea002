import fs from 'node:fs';
import { hostname } from 'node:os';
import { resolve } from 'node:path';
import * as v from 'valibot';
import { isToolCall } from '../../adapters/adapters.js';
import { ifPresent, messageOf, TenureError, tolerate } from '../../base/errors.js';
import { replaceFile, syncFolder } from '../../base/files.js';
import { StoredFormat } from '../../base/json.js';
import { isWrittenByAnotherBoot, recordFiles } from '../../catalog/other-machine.js';
import { ensureHostFolder, hostPath, type Site } from '../../catalog/paths.js';
import { USE_MCP_TOOLS } from '../../catalog/sandbox-advice.js';
import { commandFor } from '../../catalog/site.js';
import { bootId, isOtherPidSpace, machineId, ownPidSpace, pidNamespace } from '../../platform/machine.js';
import { folderIdentity } from '../../platform/marks.js';
import { callerTag, isLaunchTag } from '../../platform/tags.js';

/** Says which machine a host's records describe. */
const STAMP = v.object({
  machineId: v.string(),
  bootId: v.string(),
  pidNamespace: v.string(),
  catalog: v.string(),
  /** Tags are hashed from the catalog's path, so strays from before a move are known by these. */
  earlierPaths: v.array(v.string()),
  // Older stamps lack these.
  hostname: v.optional(v.string()),
  initStartTicks: v.nullish(v.number()),
  /** The catalog's `folderIdentity`, and those from before a move to another file system. */
  folder: v.optional(v.string()),
  earlierFolders: v.optional(v.array(v.string())),
});
type Stamp = v.InferOutput<typeof STAMP>;

const FORMAT = new StoredFormat(1, STAMP);

export type StampVerdict =
  | { kind: 'local'; paths: string[]; earlierFolders: string[] }
  | { kind: 'unstamped' | 'unreadable' | 'elsewhere'; message: string; isSandbox?: true };

function readStamp(site: Site): Stamp | 'missing' | 'damaged' {
  return FORMAT.read(hostPath(site, 'stamp.json'));
}

function differenceFromHere(site: Site, stamp: Stamp): string | undefined {
  if (stamp.machineId !== machineId()) return `on another machine (${stamp.machineId})`;
  if (stamp.catalog !== site.catalog && !isMountOf(site.catalog, stamp.catalog))
    return `from another path (${stamp.catalog})`;
  if (stamp.bootId === bootId())
    return isOtherPidSpace(stamp) ? `in another pid namespace (${stamp.pidNamespace})` : undefined;
  // After a reboot every recorded launch has ended, whichever namespace it ran in. But a clone also has another boot id.
  if ((stamp.hostname ?? hostname()) !== hostname()) return `on a machine named ${stamp.hostname}`;
  return isWrittenByAnotherBoot(site)
    ? 'on another machine with the same machine id, since this one started'
    : undefined;
}

/** Whether both real paths lead to one folder. A symlink that was left at an old path is no real path. */
function isMountOf(catalog: string, other: string): boolean {
  const isSame = (): boolean =>
    fs.realpathSync.native(other) === other && folderIdentity(other) === folderIdentity(catalog);
  return tolerate(['ENOENT', 'ENOTDIR', 'EACCES', 'ELOOP'], isSame) ?? false;
}

/** Whether this machine's process table says anything about the host. */
export function judgeStamp(site: Site, busId?: string): StampVerdict {
  const path = hostPath(site, 'stamp.json');
  const takeOver = (): string => commandFor(site, 'up', '--once', '--take-over');
  let stamp: ReturnType<typeof readStamp>;
  try {
    stamp = readStamp(site);
  } catch (error) {
    return { kind: 'unreadable', message: `The host stamp ${path} cannot be read: ${messageOf(error)}` };
  }
  if (stamp === 'missing') {
    const command = commandFor(site, 'up', '--once', ...(busId === undefined ? [] : ['--agent', busId]));
    return {
      kind: 'unstamped',
      message: `Nothing was ever recorded for ${site.host} in this catalog, so nothing is proven. On the machine that owns ${site.host}, run: ${command}`,
    };
  }
  if (stamp === 'damaged')
    return {
      kind: 'unreadable',
      message: `The host stamp ${path} is damaged. If this machine owns ${site.host}, run: ${takeOver()}`,
    };
  let difference: string | undefined;
  try {
    difference = differenceFromHere(site, stamp);
  } catch (error) {
    return { kind: 'unreadable', message: `The host stamp ${path} cannot be checked: ${messageOf(error)}` };
  }
  if (difference === undefined)
    return {
      kind: 'local',
      paths: [...new Set([site.catalog, stamp.catalog, ...stamp.earlierPaths])],
      earlierFolders: stamp.earlierFolders ?? [],
    };
  if (stamp.bootId === bootId() && stamp.pidNamespace !== pidNamespace() && isInToolSandbox())
    return {
      kind: 'elsewhere',
      isSandbox: true,
      message: `This command runs in a coding agent's sandbox, which hides the processes and terminals of ${site.host}. Nothing is wrong with the catalog. ${USE_MCP_TOOLS} Or run the command outside the sandbox.`,
    };
  return {
    kind: 'elsewhere',
    message: `${site.host} was last run ${difference}, says ${path}. Run the command there. If the catalog has moved here for good, run: ${takeOver()}`,
  };
}

/** A tag survives a sandbox. A coding agent that tenure did not start is known by its variables. */
export function isInToolSandbox(): boolean {
  return isToolCall() || isLaunchTag(callerTag() ?? '');
}

export function stampError(verdict: Exclude<StampVerdict, { kind: 'local' }>): TenureError {
  return new TenureError(verdict.kind === 'elsewhere' ? 'wrong-host' : 'runtime-unknown', verdict.message);
}

/** For a command that could only answer that it knows nothing. */
export function refuseInSandbox(site: Site): void {
  const verdict = isInToolSandbox() ? judgeStamp(site) : undefined;
  if (verdict?.kind === 'elsewhere' && verdict.isSandbox) throw stampError(verdict);
}

/** Makes this machine the owner of the host, or throws if it may not. */
export function writeStamp(site: Site, takeOver: boolean): void {
  const verdict = judgeStamp(site);
  if (verdict.kind !== 'local' && verdict.kind !== 'unstamped' && !takeOver) throw stampError(verdict);
  const read = readStamp(site);
  const earlier = typeof read === 'string' ? undefined : read;
  // Through a bind mount the stamp keeps its path, so that the catalog needs no take-over once that is gone.
  const catalog = earlier && isMountOf(site.catalog, earlier.catalog) ? earlier.catalog : site.catalog;
  if (earlier && earlier.catalog !== catalog) refuseCopy(site, earlier);

  ensureHostFolder(site, 'staging');
  const folder = folderIdentity(site.catalog);
  const paths = [...(earlier ? [...earlier.earlierPaths, earlier.catalog] : []), site.catalog];
  const folders = [
    ...(earlier?.earlierFolders ?? []),
    ...(takeOver && earlier?.folder ? [earlier.folder] : []),
  ];
  const stamp: Stamp = {
    machineId: machineId(),
    bootId: bootId(),
    pidNamespace: pidNamespace(),
    catalog,
    earlierPaths: [...new Set(paths)].filter((path) => path !== catalog),
    hostname: hostname(),
    initStartTicks: ownPidSpace().initStartTicks,
    folder,
    earlierFolders: [...new Set(folders)].filter((other) => other !== folder),
  };
  if (JSON.stringify(stamp) === JSON.stringify(earlier)) return;
  const path = hostPath(site, 'stamp.json');
  replaceFile(path, FORMAT.encode(stamp, 2), { durable: true, stagingFolder: hostPath(site, 'staging') });
  // The folders above it may be as new as it is.
  if (!earlier) for (const above of ['../..', '../../..', '../../../..']) syncFolder(resolve(path, above));
}

function refuseCopy(site: Site, stamp: Stamp): void {
  // A symlink left at the old path leads here, and that is a move.
  const original = ifPresent(() => fs.realpathSync.native(stamp.catalog));
  if (original === undefined || original === site.catalog || stamp.folder === folderIdentity(site.catalog))
    return;
  const other = { catalog: original, host: site.host };
  const there = readStamp(other);
  if (typeof there === 'string' || there.machineId !== stamp.machineId || there.catalog !== stamp.catalog)
    return;
  // It may also be a new catalog at the old path, and then the records here are the only ones.
  const [ours, theirs] = [recordFiles(site), recordFiles(other)];
  const isCopy =
    stamp.folder === undefined
      ? ours.length === 0 || ours.some((name) => theirs.includes(name))
      : stamp.folder === there.folder;
  if (!isCopy) return;
  throw new TenureError(
    'wrong-host',
    `${stamp.catalog} still holds the same stamp, so this catalog is a copy, not a move. To run the copy by itself, remove ${site.catalog}/.tenure/hosts/${site.host} and run up again.`,
  );
}
