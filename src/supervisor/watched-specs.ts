import { Declarations } from '../catalog/declarations.js';
import { refuseHalfApplied } from '../catalog/half-applied.js';
import { logsFolder, privateFolder } from '../catalog/paths.js';
import { isSpecName } from '../catalog/walk.js';
import { FolderWatches } from '../platform/watches.js';
import { SpecReader } from '../runtime/observe/discover.js';

const CACHE_SAVE_DELAY_MS = 200;

/** Reads a catalog's specs, and watches each folder from just before it is read. */
export class WatchedSpecs {
  private readonly watches: FolderWatches;
  private cacheTimer: NodeJS.Timeout | undefined;
  private hasChanged = false;
  private listener = (): void => void (this.hasChanged = true);

  constructor(
    private readonly reader: SpecReader,
    onWatchFailure: (path: string, error: Error) => void,
  ) {
    this.watches = new FolderWatches(onWatchFailure);
  }

  async read(): Promise<Declarations> {
    const { catalog } = this.reader.site;
    const ownFolders = [privateFolder(catalog), logsFolder(catalog)];
    const declarations = await this.reader.readVisiting((path, isSeat) =>
      this.watches.watch(path, (name, isRename) => {
        // Outside a seat, any new name but tenure's own may be a folder of specs.
        if (
          name === null ||
          isSpecName(name, isSeat) ||
          (isRename && !isSeat && !ownFolders.includes(`${path}/${name}`))
        )
          this.listener();
      }),
    );
    this.watches.dropUnwanted();
    refuseHalfApplied(catalog);
    return declarations;
  }

  /** `listener` also hears of a change that came before this call. */
  onChange(listener: () => void): void {
    this.listener = listener;
    if (this.hasChanged) listener();
  }

  /** Lets other commands skip the parser. Saves are gathered, since specs often change in bursts. */
  saveCacheSoon(): void {
    this.cacheTimer ??= setTimeout(() => {
      this.cacheTimer = undefined;
      this.reader.cache.save();
    }, CACHE_SAVE_DELAY_MS);
  }

  /** The next `read` sets the watches again. */
  close(): void {
    clearTimeout(this.cacheTimer);
    this.cacheTimer = undefined;
    this.watches.close();
  }
}
