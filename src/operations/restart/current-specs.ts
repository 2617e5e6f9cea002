import { setImmediate } from 'node:timers/promises';
import type { Declarations } from '../../catalog/declarations.js';
import type { SpecReader } from '../../runtime/observe/discover.js';
import { specIsUnchanged } from '../../runtime/observe/observation.js';
import { WatchedSpecs } from '../../supervisor/watched-specs.js';

/** The specs as they are now, for a long roll-out. Like a supervisor, it reads them all only when one has changed. */
export class CurrentSpecs {
  private readonly watched: WatchedSpecs;
  private last: Promise<Declarations> | undefined;
  private isWatched = true;

  constructor(private readonly reader: SpecReader) {
    this.watched = new WatchedSpecs(reader, () => (this.isWatched = false));
    this.watched.onChange(() => (this.last = undefined));
  }

  async read(busId: string): Promise<Declarations> {
    if (!this.isWatched) return this.reader.read();
    // Lets the news of a change come in.
    await setImmediate();
    const known = await this.last;
    const specStatus = known?.specStatusOf(busId, this.reader.site.host);
    // No watch sees the target of a link.
    if (known && specStatus?.kind === 'valid' && specIsUnchanged({ specStatus })) return known;
    const reading = (this.last = this.watched.read());
    return reading.catch((error: unknown) => {
      this.last = undefined;
      throw error;
    });
  }

  close(): void {
    this.watched.close();
  }
}
