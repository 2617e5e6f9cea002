import { addedColumns, cellAfter, columnsOf, hasJoined, isOverfull } from './characters.js';

const ASCII = /^[ -~]*$/;

export interface Paper {
  add(text: string): void;
  /** The columns from the cursor to the right edge. Asking is slow. */
  room(): number;
  /** From beyond the edge, onto the last column. */
  stepBack(): void;
}

/**
 * Passes text on, without the characters that terminals treat differently or that would fill the memory: a mark with
 * nothing to sit on, the thirteenth in one cell, and whatever would need a column that it cannot get.
 */
export class Printer {
  /** The text of the cell that was written last; empty after a control. */
  lastCell = '';
  private state = 0;

  constructor(private readonly paper: Paper) {}

  interrupt(): void {
    this.lastCell = '';
    this.state = 0;
  }

  print(text: string, wraps: boolean, inserts: boolean): void {
    const { paper } = this;
    const mayOverflow = !wraps && columnsOf(text) >= paper.room();
    if (!mayOverflow && ASCII.test(text)) {
      this.lastCell = text.slice(-1);
      this.state = cellAfter(text.charCodeAt(text.length - 1), 0);
      return paper.add(text);
    }
    for (const character of text) {
      const state = cellAfter(character.codePointAt(0) ?? 0, this.state);
      const columns = addedColumns(state, this.state);
      const joins = hasJoined(state);
      if (joins ? isOverfull(state) : columns === 0) continue;
      if (columns > 0 && (joins || mayOverflow) && (columns > paper.room() || (joins && inserts))) {
        if (joins || columns > 1) {
          this.interrupt();
          continue;
        }
        // Left to itself, xterm would write the last column without erasing a wide character that reaches into it.
        paper.stepBack();
      }
      this.lastCell = joins ? this.lastCell + character : character;
      this.state = state;
      paper.add(character);
    }
  }
}
