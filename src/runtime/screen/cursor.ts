import { PLAIN } from './cells.js';
import type { Grid, Size } from './grid.js';
import { AUTOWRAP, type Modes, ORIGIN, REVERSE_WRAP, setMode } from './modes.js';

interface CharacterSets {
  /** Which of the four slots hold the line drawing set. */
  drawsLines: boolean[];
  slot: number;
}

interface Saved {
  x: number;
  y: number;
  style: string;
  isOrigin: boolean;
  sets: CharacterSets;
}

const ASCII_ONLY: CharacterSets = { drawsLines: [false, false, false, false], slot: 0 };
const HOME: Saved = { x: 0, y: 0, style: PLAIN, isOrigin: false, sets: ASCII_ONLY };
const TAB_WIDTH = 8;

/**
 * The saved cursor, tab stops and character sets. They exist only here, and viewers get their effect.
 * So there is nothing of them to replay on an attach, or to undo on a detach.
 */
export class Cursor {
  /** The parameter of `CSI SP q`. */
  shape = 0;
  private sets = ASCII_ONLY;
  private saved = { normal: HOME, alternate: HOME };
  private tabStops: Set<number> | undefined;

  constructor(
    private readonly grid: Grid,
    private readonly modes: Modes,
  ) {}

  get drawsLines(): boolean {
    return this.sets.drawsLines[this.sets.slot] ?? false;
  }

  loadSet(slot: number, drawsLines: boolean): void {
    this.sets = { ...this.sets, drawsLines: this.sets.drawsLines.with(slot, drawsLines) };
  }

  useSet(slot: number): void {
    this.sets = { ...this.sets, slot };
  }

  /** The row that the program calls the first. */
  get top(): number {
    return this.modes.isOn(ORIGIN) ? this.grid.buffer.scrollTop : 0;
  }

  /** The sequence that moves to a place on the screen. */
  moveTo(x: number, y: number): string {
    const column = Math.max(0, Math.min(x, this.grid.size.columns - 1));
    return `\x1b[${Math.max(0, y - this.top) + 1};${column + 1}H`;
  }

  /** In origin mode xterm misplaces every move but an absolute one, so the others are turned into that. */
  moveInRegion(name: string, count: number): void {
    const x = Math.min(this.grid.buffer.x, this.grid.size.columns - 1);
    const column = 'EF'.includes(name) ? 0 : 'G`'.includes(name) ? count - 1 : x;
    const right = 'Ca'.includes(name) ? count : name === 'D' ? -count : 0;
    const down = 'BEe'.includes(name) ? count : 'AF'.includes(name) ? -count : 0;
    this.grid.write(this.moveTo(column + right, this.grid.buffer.y + down));
  }

  /** Whether it wraps backwards depends on how the row began, which a late viewer may not know. */
  backspace(): void {
    const { grid } = this;
    if (!this.modes.isOn(REVERSE_WRAP)) return grid.write('\b');
    const { x, y, scrollTop, lines } = grid.buffer;
    const wraps = x === 0 && y > scrollTop && lines.get(y).isWrapped;
    grid.write(wraps ? this.moveTo(grid.size.columns, y - 1) : this.moveTo(x - 1, y));
  }

  save(): void {
    const { grid, sets } = this;
    const { x, y } = grid.buffer;
    this.saved[this.screen] = { x, y, style: grid.style, isOrigin: this.modes.isOn(ORIGIN), sets };
  }

  restore(): void {
    const { x, y, style, isOrigin, sets } = this.saved[this.screen];
    this.sets = sets;
    if (isOrigin !== this.modes.isOn(ORIGIN)) this.grid.write(this.modes.set(ORIGIN, isOrigin));
    this.grid.write(style + this.moveTo(x, y));
  }

  /** Terminals differ in what else a switch of screens changes, so all of that is set again after it. */
  keepAcross(switching: string): void {
    const { grid, modes } = this;
    const { x, y } = grid.buffer;
    const again = [ORIGIN, AUTOWRAP].map((mode) => setMode(mode, modes.isOn(mode))).join('');
    grid.write(switching + grid.region + again + grid.style + this.moveTo(x, y));
  }

  /** The saved cursor moves with its text, so a shell's prompt comes back in its place after an editor. */
  resizeGrid(size: Size): void {
    const { normal } = this.saved;
    this.saved.normal = { ...normal, ...this.grid.resize(size, normal) };
  }

  softReset(): void {
    this.shape = 0;
    this.sets = ASCII_ONLY;
    this.saved[this.screen] = HOME;
  }

  setTabStop(isSet: boolean): void {
    const { columns } = this.grid.size;
    this.tabStops ??= new Set(
      Array.from({ length: Math.ceil(columns / TAB_WIDTH) }, (_, n) => n * TAB_WIDTH),
    );
    if (isSet) this.tabStops.add(this.grid.buffer.x);
    else this.tabStops.delete(this.grid.buffer.x);
  }

  clearTabStops(): void {
    this.tabStops = new Set();
  }

  /** Backwards if `count` is negative. */
  tab(count: number): void {
    const { grid, tabStops } = this;
    if (count === 1 && !tabStops) return grid.write('\t');
    const last = grid.size.columns - 1;
    const step = Math.sign(count);
    let { x } = grid.buffer;
    if (x > last && step > 0) return;
    for (let left = Math.abs(count); left > 0 && (step > 0 ? x < last : x > 0);) {
      x += step;
      if (tabStops?.has(x) ?? x % TAB_WIDTH === 0) left -= 1;
    }
    grid.write(this.moveTo(x, grid.buffer.y));
  }

  private get screen(): 'normal' | 'alternate' {
    return this.grid.isAlternate ? 'alternate' : 'normal';
  }
}
