import { type ColourPairs, Colours } from './colours.js';
import { Cursor } from './cursor.js';
import type { Grid } from './grid.js';
import { KeyModes } from './key-modes.js';
import { Modes } from './modes.js';
import { Titles } from './titles.js';

/** All that a program can set in a terminal. A full reset makes a new one. */
export class TerminalState {
  readonly modes = new Modes();
  readonly keys = new KeyModes();
  readonly titles = new Titles();
  readonly colours: Colours;
  readonly cursor: Cursor;
  /** The state and the percentage of its last OSC 9;4. */
  progress = '';

  constructor(
    readonly grid: Grid,
    viewerColours: () => ColourPairs,
  ) {
    this.colours = new Colours(viewerColours);
    this.cursor = new Cursor(grid, this.modes);
  }
}
