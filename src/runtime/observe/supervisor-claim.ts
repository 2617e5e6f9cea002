import * as v from 'valibot';
import { bestEffort, TenureError } from '../../base/errors.js';
import { listFolder, temporaryName } from '../../base/files.js';
import { StoredFormat } from '../../base/json.js';
import { hostPath, type Site } from '../../catalog/paths.js';
import { holderOf, ownFileName } from '../../platform/holders.js';
import { claimFolder, removeRecord } from '../record-store.js';
import { isSelected, type Selection } from './selection.js';

const FORMAT = new StoredFormat(
  1,
  v.object({ selection: v.object({ busId: v.optional(v.string()), runtimeId: v.optional(v.string()) }) }),
);

export interface Supervisor {
  pid: number;
  selection: Selection;
}

/** The host's resident supervisor, if its process lives. */
export function findSupervisor(site: Site): Supervisor | undefined {
  for (const name of listFolder(hostPath(site, 'supervisor'))) {
    const holder = holderOf(name);
    if (!holder?.isAlive) continue;
    const stored = FORMAT.read(hostPath(site, 'supervisor', name));
    return { pid: holder.pid, selection: typeof stored === 'string' ? {} : stored.selection };
  }
  return undefined;
}

/** Makes this process the resident supervisor, and gives the way to step down. Only its holder may renew a claim. */
export function claimSupervision(site: Site, selection: Selection, purpose: 'start' | 'renew'): () => void {
  const ownName = ownFileName();
  const folder = hostPath(site, 'supervisor');
  // A program that uses the library can call `up` twice.
  if (purpose === 'start' && listFolder(folder).includes(ownName))
    throw new TenureError('supervisor-running', `This process already supervises ${site.host}.`);
  for (;;) {
    for (const name of listFolder(folder)) {
      if (name === ownName) return () => bestEffort(() => removeRecord(`${folder}/${name}`));
      const holder = holderOf(name);
      if (holder === undefined)
        throw new TenureError('io', `${folder}/${name} is not tenure's; move it away.`);
      if (holder.isAlive)
        throw new TenureError(
          'supervisor-running',
          `pid ${holder.pid} already supervises ${site.host}. To replace it, which disturbs no task: kill ${holder.pid}`,
        );
      removeRecord(`${folder}/${name}`);
    }
    claimFolder(folder, hostPath(site, 'staging', temporaryName()), ownName, FORMAT.encode({ selection }));
  }
}

/** The resident supervisor, if it looks after all these tasks. */
export function supervisorOf(site: Site, busId: string, runtimeIds: string[]): Supervisor | undefined {
  const supervisor = findSupervisor(site);
  const hasAll =
    supervisor && runtimeIds.every((runtimeId) => isSelected(supervisor.selection, busId, runtimeId));
  return hasAll ? supervisor : undefined;
}

export function isSupervised(site: Site, busId: string, runtimeIds: string[]): boolean {
  return supervisorOf(site, busId, runtimeIds) !== undefined;
}
