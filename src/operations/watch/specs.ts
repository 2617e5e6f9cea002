import { dirname, relative } from 'node:path';
import { Declarations, type SpecFile } from '../../catalog/declarations.js';
import type { Site } from '../../catalog/paths.js';
import { isSpecName, RESERVED_FOLDERS } from '../../catalog/walk.js';
import { FolderWatches } from '../../platform/watches.js';
import { SpecReader } from '../../runtime/observe/discover.js';
import { SPEC_FILE_NAME } from '../../spec/defaults.js';

const CONFIRM_AFTER_MS = 1000;
// Each of these copies the list of all specs, so for more a walk is quicker.
const MOST_SINGLE_READS = 8;

/**
 * A catalog's specs, kept current. A change in a seat reads that one spec, since a walk of a large catalog
 * would show it late. A walk follows all the same, for only that knows every rule of discovery.
 */
export class LiveSpecs {
  private readonly reader: SpecReader;
  private readonly watches: FolderWatches;
  private readonly changedSeats = new Set<string>();
  private known: Declarations | undefined;
  private needsWalk = false;
  private confirmTimer: NodeJS.Timeout | undefined;

  constructor(
    site: Site,
    private readonly onChange: () => void,
    cannotWatch: (path: string, error: Error) => void,
  ) {
    this.reader = new SpecReader(site);
    this.watches = new FolderWatches(cannotWatch);
  }

  /** The same object as last time if nothing has changed. */
  async read(isWalkWanted: boolean): Promise<Declarations> {
    const seats = [...this.changedSeats];
    this.changedSeats.clear();
    if (!this.known || isWalkWanted || this.needsWalk || seats.length > MOST_SINGLE_READS) {
      this.needsWalk = false;
      this.known = await this.reader.readVisiting((path, isSeat) => this.watch(path, isSeat));
      this.watches.dropUnwanted();
    } else for (const seat of seats) this.known = await this.withSeat(this.known, seat);
    return this.known;
  }

  close(): void {
    clearTimeout(this.confirmTimer);
    this.watches.close();
  }

  private watch(path: string, isSeat: boolean): void {
    const isHost = dirname(path) === `${this.reader.site.catalog}/agents`;
    this.watches.watch(path, (name, isRename) => {
      if (isSeat && (name === null || name === SPEC_FILE_NAME)) this.noteSeat(path);
      else if (isHost && name !== null && isRename && !name.includes('.')) this.noteSeat(`${path}/${name}`);
      // Outside a seat, any new name may be a folder of specs.
      else if (name === null || isSpecName(name, isSeat) || (isRename && !isSeat)) this.walkNext();
    });
  }

  private walkNext(): void {
    this.needsWalk = true;
    this.onChange();
  }

  private noteSeat(seat: string): void {
    if (RESERVED_FOLDERS.has(seat.split('/').at(-2) ?? '')) return this.walkNext();
    this.changedSeats.add(seat);
    this.confirmTimer ??= setTimeout(() => {
      this.confirmTimer = undefined;
      this.walkNext();
    }, CONFIRM_AFTER_MS);
    this.onChange();
  }

  private withSeat(
    { site, files, seats, unreadableFolders }: Declarations,
    seat: string,
  ): Promise<Declarations> {
    this.watch(seat, true);
    const path = `${seat}/${SPEC_FILE_NAME}`;
    const relativePath = relative(site.catalog, path);
    const unread: SpecFile = { path, relativePath, sha256: null, impliedId: null, nodes: [], issues: [] };
    const listed = files.some((file) => file.path === path) ? files : [...files, unread];
    return this.reader.reread(new Declarations(site, listed, seats, unreadableFolders), relativePath);
  }
}
