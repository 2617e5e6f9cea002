import { bestEffort, errnoOf } from '../../base/errors.js';
import { listFolder, makeFolder, randomName, writeFile } from '../../base/files.js';
import { sha256 } from '../../base/hash.js';
import { refuseRootInUsersCatalog } from '../../catalog/owner.js';
import { ensureIgnoredFolder, privateFolder } from '../../catalog/paths.js';
import { bootId, machineId, pidNamespace } from '../../platform/machine.js';
import { isAlive, ownProcessId } from '../../platform/proc.js';
import { removeStaged } from '../../platform/remove-tree.js';
import { storeFolder } from './layout.js';

const RESERVE_FILES = 4;
const RESERVE_FILE_BYTES = 16 * 1024;

export function stagingFolder(catalog: string): string {
  return `${storeFolder(catalog)}/.staging`;
}

function whereThisRuns(): string[] {
  return [machineId(), bootId(), pidNamespace()].map((text) => sha256(text).slice(0, 8));
}

/** A free path in the staging folder. Its name says who writes there, so it needs no other record. */
export function newStagingPath(catalog: string): string {
  const { pid, startTicks } = ownProcessId();
  return `${stagingFolder(catalog)}/${['v1', ...whereThisRuns(), pid, startTicks, randomName()].join('-')}`;
}

export function writerOfStaging(name: string): { pid: number } | 'gone' | 'unknown' {
  const [, machine, boot, namespace, pid, startTicks] =
    /^v1-(\w{8})-(\w{8})-(\w{8})-(\d+)-(\d+)-\w+$/.exec(name) ?? [];
  const here = whereThisRuns();
  if (machine !== here[0]) return 'unknown';
  if (boot !== here[1]) return 'gone';
  if (namespace !== here[2]) return 'unknown';
  return isAlive({ pid: Number(pid), startTicks: Number(startTicks) }) ? { pid: Number(pid) } : 'gone';
}

export function prepareStore(catalog: string): void {
  refuseRootInUsersCatalog(catalog);
  ensureIgnoredFolder(privateFolder(catalog));
  makeFolder(stagingFolder(catalog));
  fillReserve(catalog);
}

function reserveFolder(catalog: string): string {
  return `${storeFolder(catalog)}/.reserve`;
}

/** The writer lock needs a few blocks and inodes, so the store keeps some back for a full disk. */
export function fillReserve(catalog: string): void {
  bestEffort(() => {
    makeFolder(reserveFolder(catalog));
    for (let index = listFolder(reserveFolder(catalog)).length; index < RESERVE_FILES; index += 1)
      writeFile(`${reserveFolder(catalog)}/${index}`, Buffer.alloc(RESERVE_FILE_BYTES, 1));
  });
}

/** Runs `write`; if the disk is full, gives up the reserve and runs it once more. */
export async function drawingOnReserve<T>(catalog: string, write: () => Promise<T>): Promise<T> {
  try {
    return await write();
  } catch (error) {
    if (errnoOf(error) !== 'ENOSPC' && errnoOf(error) !== 'EDQUOT') throw error;
    removeStaged(reserveFolder(catalog));
    return write();
  }
}
