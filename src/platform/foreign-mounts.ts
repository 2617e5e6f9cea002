import fs from 'node:fs';
import { join } from 'node:path';
import { tolerate } from '../base/errors.js';
import { type Mount, ownMountTable, parseMounts } from './mounts.js';

/** Finds the folders that containers have mounted. Linux shows these even of another user's process. */
export class ForeignMounts {
  private readonly own: Mount[];
  private readonly seenTables = new Set<string>();

  constructor() {
    const table = ownMountTable();
    this.own = parseMounts(table);
    this.seenTables.add(table);
  }

  /** Their paths as this process knows them. Of several processes in one container, only the first gets any. */
  of(pid: number): string[] {
    // A zombie has no mounts, and gives EINVAL.
    const table = tolerate(['ENOENT', 'ESRCH', 'EINVAL', 'EACCES', 'EPERM'], () =>
      fs.readFileSync(`/proc/${pid}/mountinfo`, 'utf8'),
    );
    if (table === undefined || this.seenTables.has(table)) return [];
    this.seenTables.add(table);
    return parseMounts(table).flatMap(({ device, root }) => {
      const same = this.own.filter((mount) => mount.device === device);
      if (same.some((mount) => mount.root === root)) return [];
      return same
        .filter((mount) => root.startsWith(join(mount.root, '/')))
        .map((mount) => join(mount.point, root.slice(mount.root.length)));
    });
  }
}
