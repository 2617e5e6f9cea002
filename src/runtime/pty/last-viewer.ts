import * as v from 'valibot';
import { bestEffort, TenureError } from '../../base/errors.js';
import { makeFolder, replaceFile } from '../../base/files.js';
import { StoredFormat } from '../../base/json.js';
import { hostPath, lastViewerPath, type Site } from '../../catalog/paths.js';
import { PAIRS } from '../record.js';
import { type ColourPairs, colourPairsIn } from '../screen/colours.js';
import type { Size } from '../screen/grid.js';

export const LARGEST_SIDE = 1000;
/** Below this a coding agent's dialogs cannot be read, so such a size does not outlast its viewer. */
const SMALLEST_USABLE: Size = { columns: 40, rows: 10 };

const side = (least: number): v.GenericSchema<number> =>
  v.pipe(v.number(), v.integer(), v.minValue(least), v.maxValue(LARGEST_SIDE));
const FORMAT = new StoredFormat(
  1,
  v.object({
    size: v.object({ columns: side(SMALLEST_USABLE.columns), rows: side(SMALLEST_USABLE.rows) }),
    colours: PAIRS,
  }),
);

/** The size and colours that a task's terminal had from its viewers. They last through restarts. */
export class LastViewer {
  size: Size = { columns: 80, rows: 24 };
  colours: ColourPairs = [];

  constructor(
    private readonly site: Site,
    private readonly runtimeId: string,
  ) {
    // They are a convenience, so no fault of the file keeps the task from starting.
    try {
      bestEffort(() => {
        const stored = FORMAT.read(lastViewerPath(site, runtimeId));
        if (typeof stored !== 'string') [this.size, this.colours] = [stored.size, checked(stored.colours)];
      });
    } catch (error) {
      if (!(error instanceof TenureError)) throw error;
    }
  }

  noteSize(size: Size): void {
    if (size.columns < SMALLEST_USABLE.columns || size.rows < SMALLEST_USABLE.rows) return;
    this.size = size;
    this.save();
  }

  /** False if they are no news. */
  noteColours(colours: ColourPairs): boolean {
    const before = JSON.stringify(this.colours);
    if (colours.length > 0) this.colours = checked(colours);
    if (JSON.stringify(this.colours) === before) return false;
    this.save();
    return true;
  }

  private save(): void {
    const { site, size, colours } = this;
    bestEffort(() => {
      makeFolder(hostPath(site, 'terminals'));
      replaceFile(lastViewerPath(site, this.runtimeId), FORMAT.encode({ size, colours }), {
        stagingFolder: hostPath(site, 'staging'),
      });
    });
  }
}

/** They are typed into the program as answers, so they must be colours and nothing else. */
function checked(colours: ColourPairs): ColourPairs {
  return [...new Map(colours.flatMap(([slot, value]) => colourPairsIn(`${slot};${value}`)))];
}
