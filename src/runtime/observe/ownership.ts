import fs from 'node:fs';
import { basename } from 'node:path';
import { tolerate } from '../../base/errors.js';
import { recordFiles } from '../../catalog/other-machine.js';
import { hostPath, type Site } from '../../catalog/paths.js';
import { workingFolderLink } from '../../platform/invocation.js';
import { folderIdentity, markOf } from '../../platform/marks.js';
import { sharesMounts } from '../../platform/mounts.js';
import type { ProcessTable } from '../../platform/table.js';
import { agentDigits, digitsOfTag, isLaunchTag } from '../../platform/tags.js';
import type { Launch } from '../judge.js';

const OUT_OF_REACH = ['ENOENT', 'ENOTDIR', 'ESRCH', 'EACCES', 'EPERM', 'ELOOP'];

/** Everything by which this catalog's processes may be known. */
export interface CatalogNames {
  paths: string[];
  /** Its `folderIdentity`. */
  folder: string;
  earlierFolders: string[];
}

/** A folder other than this catalog: a keeper's working folder, or what is now at an earlier path. */
interface OtherFolder {
  /** How this process can reach it. */
  route: string;
  name: string;
  identity: string;
  isDeleted: boolean;
  keeperPid: number | undefined;
}

/** Tells this catalog's processes from those of another with the same path and names. What cannot be told is in doubt. */
export class Ownership {
  private readonly folders = new Map<string, OtherFolder | undefined>();
  private readonly recordNames = new Map<string, Set<string>>();

  constructor(
    private readonly site: Site,
    private readonly names: CatalogNames,
    private readonly table: ProcessTable,
  ) {}

  /** For processes that have no record here, and whose tag or mark fits the agent. */
  ofUnrecorded(busId: string, tag: string): 'ours' | 'doubtful' | 'theirs' {
    const { paths, folder, earlierFolders } = this.names;
    const mark = this.table.byTag.get(tag)?.find((entry) => entry.mark)?.mark;
    if (mark === markOf(folder, busId)) return 'ours';

    const keepers = [...this.table.byTag.keys()].filter((other) => !isLaunchTag(other));
    const others = [
      ...paths.map((path) => this.folderAt(path)),
      ...keepers.map((other) => this.folderOfKeeper(other)),
    ].filter((other) => other !== undefined);
    if (!mark) {
      if (others.some((other) => this.holdsRecord(other, tag))) return 'theirs';
      const path = paths.find((one) => agentDigits(one, busId) === digitsOfTag(tag));
      return path !== undefined && this.folderAt(path) ? 'doubtful' : 'ours';
    }
    const source = others.find(({ identity }) => markOf(identity, busId) === mark);
    if (source && this.isCatalog(source)) return 'theirs';
    // The catalog was deleted and made again in the same place, as by a fresh clone.
    const isRemade = source?.name === `${this.site.catalog} (deleted)` && this.isInOwnMounts(source);
    return isRemade || earlierFolders.some((earlier) => markOf(earlier, busId) === mark)
      ? 'ours'
      : 'doubtful';
  }

  /** A copied record names processes that are still the original's. */
  unlessCopied(launch: Launch): Launch {
    const { claim, tag } = launch.record;
    const original = claim ? this.folderOfKeeper(claim.keeperTag) : undefined;
    const { folder, earlierFolders } = this.names;
    const mark = launch.members.find((member) => member.mark)?.mark;
    const isForeign =
      claim &&
      mark &&
      !original?.isDeleted &&
      [folder, ...earlierFolders].every((own) => markOf(own, claim.agent) !== mark);
    const isHeld = original && this.holdsRecord(original, tag);
    if (!isHeld && !isForeign) return launch;
    const error = isHeld
      ? `its record is a copy, and the launch belongs to the catalog at ${original.name}; stop it there`
      : `its record may be a copy, since pid ${launch.members.map(({ pid }) => pid).join(', ')} was launched from another folder; end it if it is this catalog's`;
    const nothing = { pid: null, members: [], isCollectable: false, hasLostTerminal: false };
    return { ...launch, ...nothing, state: 'unknown', error };
  }

  private folderOfKeeper(keeperTag: string): OtherFolder | undefined {
    const oldest = this.table.byTag.get(keeperTag)?.reduce((a, b) => (b.startTicks < a.startTicks ? b : a));
    return oldest && this.folderAt(workingFolderLink(oldest.pid), oldest.pid);
  }

  private folderAt(route: string, keeperPid?: number): OtherFolder | undefined {
    const look = (): OtherFolder | undefined => {
      const identity = folderIdentity(route);
      if (identity === this.names.folder) return undefined;
      const name = keeperPid === undefined ? route : fs.readlinkSync(route);
      return { route, name, identity, isDeleted: name.endsWith(' (deleted)'), keeperPid };
    };
    if (!this.folders.has(route)) this.folders.set(route, tolerate(OUT_OF_REACH, look));
    return this.folders.get(route);
  }

  /** A folder whose content has been moved out cannot stop anything. */
  private isCatalog({ route }: OtherFolder): boolean {
    const stamp = hostPath({ catalog: route, host: this.site.host }, 'stamp.json');
    return tolerate(OUT_OF_REACH, () => fs.statSync(stamp)) !== undefined;
  }

  private holdsRecord({ route }: OtherFolder, tag: string): boolean {
    const list = (): string[] =>
      recordFiles({ catalog: route, host: this.site.host }).map((path) => basename(path, '.jsonl'));
    if (!this.recordNames.has(route)) this.recordNames.set(route, new Set(tolerate(OUT_OF_REACH, list)));
    return this.recordNames.get(route)?.has(tag) ?? false;
  }

  private isInOwnMounts({ keeperPid }: OtherFolder): boolean {
    return keeperPid !== undefined && tolerate(OUT_OF_REACH, () => sharesMounts(keeperPid)) === true;
  }
}
