import type { LiveTerminal } from '../../operations/watch/row.js';
import type { FleetSource } from '../../operations/watch/source.js';
import { usedColumns } from '../../runtime/screen/cells.js';
import { Screen } from '../../runtime/screen/screen.js';
import { spansOf } from './view/cells.js';
import { DIM, type Line } from './view/text.js';

// Taller than most terminals, so that the keeper sends every row, also those below the cursor.
const ROWS = 200;

/** A copy of one terminal's screen. */
export class Preview {
  private readonly screen: Screen;
  private readonly stream: { close(): void };
  private problem: string | undefined;
  private cached: { rows: number; lines: Line[] } | undefined;

  constructor(
    fleet: FleetSource,
    readonly terminal: LiveTerminal,
    readonly columns: number,
    onChange: () => void,
  ) {
    const size = { columns, rows: ROWS };
    const ignore = (): void => undefined;
    const report = (problem: string): void => {
      this.problem = problem;
      onChange();
    };
    this.screen = new Screen(size, {
      answer: ignore,
      status: ignore,
      reset: ignore,
      isWatched: () => true,
      busy: ignore,
      viewerColours: () => [],
      fault: () => report('its output cannot be shown'),
      changed: () => {
        this.cached = undefined;
        onChange();
      },
    });
    this.stream = fleet.watchTerminal(terminal, size, {
      output: (bytes) => {
        this.problem = undefined;
        this.screen.write(bytes);
      },
      problem: report,
    });
  }

  /** The foot of what the screen shows, where agents ask. If that does not fit, blank rows go first. */
  lines(rows: number): Line[] {
    if (this.problem !== undefined) return [[{ text: this.problem, style: DIM }]];
    if (this.cached?.rows !== rows) {
      const all = this.screen.state.grid.rowsOf();
      const hasText = all.map((line) => usedColumns(line) > 0 && line.translateToString(true).trim() !== '');
      const end = hasText.lastIndexOf(true) + 1;
      let excess = end - rows;
      const kept = all.slice(0, end).filter((_, row) => hasText[row] || excess-- <= 0);
      this.cached = { rows, lines: kept.slice(Math.max(0, kept.length - rows)).map(spansOf) };
    }
    return this.cached.lines;
  }

  close(): void {
    this.stream.close();
    void this.screen.whenCurrent(() => setImmediate(() => this.screen.dispose()));
  }
}
