import fs from 'node:fs';
import * as v from 'valibot';
import { bestEffort } from '../../base/errors.js';
import { replaceFile } from '../../base/files.js';
import { StoredFormat } from '../../base/json.js';
import { ensureHostFolder, hostPath, identityOf, type Site } from '../../catalog/paths.js';
import { bootId } from '../../platform/machine.js';
import type { Containment } from '../../platform/scopes.js';
import { isBootedWithSystemd } from '../../platform/user-manager.js';
import type { Launch } from '../judge.js';
import type { ObservedAgent, Stray } from './observation.js';

/* Unpublish comes after the records are gone. A note tells it whether all launches since the last boot had a cgroup. */

const FORMAT = new StoredFormat(
  1,
  v.object({ bootId: v.string(), containment: v.picklist(['cgroup', 'tag']) }),
);

function notePath(site: Site, busId: string): string {
  return hostPath(site, 'containment', `${identityOf(site, busId)}.json`);
}

export function containmentOfLaunch({ record }: Launch): Containment {
  return record.claim?.containment === 'cgroup' ? 'cgroup' : 'tag';
}

export function containmentOfStray({ members }: Stray): Containment {
  return members.every(({ scope }) => scope) ? 'cgroup' : 'tag';
}

/** `cgroup` only on evidence: with no note and no launch, tags are all that is known to have been used. */
export function containmentOfAgent({ site, busId, launches, strays }: ObservedAgent): Containment {
  const note = FORMAT.read(notePath(site, busId));
  const live = [...launches.map(containmentOfLaunch), ...strays.map(containmentOfStray)];
  const isRelevant = typeof note === 'object' && (note.bootId === bootId() || live.length === 0);
  const all = isRelevant ? [...live, note.containment] : live;
  return all.length > 0 && !all.includes('tag') ? 'cgroup' : 'tag';
}

/** `ranInBoot` is the boot id of the launch. */
export function noteContainment(
  { site, busId }: ObservedAgent,
  containment: Containment,
  ranInBoot = bootId(),
): void {
  const path = notePath(site, busId);
  bestEffort(() => {
    const note = FORMAT.read(path);
    if (
      typeof note === 'object' &&
      note.bootId === bootId() &&
      (note.containment === 'tag' || containment === 'cgroup' || ranInBoot !== bootId())
    )
      return;
    // Without systemd no later launch can have a cgroup, so there is nothing to tell apart.
    if (note === 'missing' && containment === 'tag' && !isBootedWithSystemd()) return;
    // First, since a full disk must not leave a note that claims too much.
    forgetContainment(site, busId);
    ensureHostFolder(site, 'containment', 'staging');
    replaceFile(path, FORMAT.encode({ bootId: ranInBoot, containment }), {
      stagingFolder: hostPath(site, 'staging'),
    });
  });
}

export function forgetContainment(site: Site, busId: string): void {
  bestEffort(() => fs.unlinkSync(notePath(site, busId)));
}
