import type { ScreenRules } from '../../adapters/profile/screen-rules.js';
import type { InputBox, ScreenView } from '../../adapters/screen.js';
import { comesFrom, withoutSpaces } from '../prompts/matching.js';
import type { Keyboard } from './keyboard.js';
import { footOf, showsKeyHints } from './screen-reading.js';

const SURELY_ON_ONE_LINE = 24;

/** `own`: it holds text that tenure put there. `hidden`: no box is recognised. */
export type BoxState = 'empty' | 'own' | 'draft' | 'hidden';

/** Whether the box holds no text of anyone's. A dim hint is none. */
export function isBoxEmpty(
  screen: ScreenView,
  { start, cursor, text: [text = '', ...rest], isShell }: InputBox,
  hasBeenTypedIn: boolean,
): boolean {
  if (isShell || cursor.row !== start.row || cursor.column !== start.column) return false;
  // Without colours, a hint cannot be told from text.
  if (!hasBeenTypedIn) return true;
  // The first character may be drawn as the cursor.
  const isHint = text.length > 1 && screen.isDim(start.row, start.column + 1);
  return rest.every((line) => line === '') && (text === '' || isHint);
}

/** Where the next keys would go, and whose text is there. */
export class BoxWatch {
  /** The text that tenure has typed, or has made the program hand back. */
  own: { text: string; sinceMs: number } | undefined;
  hasBeenShown = false;
  /** For a program without an adapter: where its cursor stands while it waits for a prompt. */
  private restingCursor: ScreenView['cursor'] | undefined;
  private turnBeganAtMs = -Infinity;

  constructor(
    private readonly rules: ScreenRules | undefined,
    private readonly keyboard: Keyboard,
    private readonly view: () => ScreenView,
  ) {}

  /** Only someone's keys open a menu, and none is open when a turn begins. */
  get mayBeInMenu(): boolean {
    return this.keyboard.lastKeyAtMs > this.turnBeganAtMs;
  }

  noteTurn(): void {
    this.turnBeganAtMs = performance.now();
  }

  /** Called between turns, before anyone's keys. */
  noteRest(): void {
    if (!this.rules && !this.mayBeInMenu) this.restingCursor = this.view().cursor;
  }

  /** `isAlone`: others' keys have been kept back since tenure's text was last seen, so they do not count. */
  state(isAlone = false): BoxState {
    if (!this.rules) return this.stateOfAnyProgram();
    const screen = this.view();
    const box = this.rules.findInputBox(screen);
    if (!box) return 'hidden';
    this.hasBeenShown = true;
    if (isBoxEmpty(screen, box, true)) return 'empty';
    // Codex leaves the cursor before a text that it refuses.
    if (this.isOwn(box, isAlone)) return 'own';
    return isBoxEmpty(screen, box, this.keyboard.lastKeyAtMs > -Infinity) ? 'empty' : 'draft';
  }

  hasStash(): boolean {
    return this.rules?.readSign('stash', this.view()) !== undefined;
  }

  complaint(): string | null {
    return this.rules?.readSign('refusal', this.view())?.text ?? null;
  }

  /** Only its start is looked for, since a long text wraps. */
  timesShown(text: string): number {
    return this.view().lines.filter((line) => line.includes(text.slice(0, SURELY_ON_ONE_LINE))).length;
  }

  private isOwn({ start, cursor, text }: InputBox, isAlone: boolean): boolean {
    const { own, keyboard } = this;
    if (!own || cursor.row < start.row) return false;
    // What follows the cursor may be a hint, such as a command's arguments.
    const end =
      cursor.row === start.row && cursor.column === start.column
        ? undefined
        : Math.max(0, cursor.column - start.column);
    const row = cursor.row - start.row;
    const shown = [...text.slice(0, row), (text[row] ?? '').slice(0, end)].join(' ');
    if (isAlone || keyboard.lastEditAtMs < own.sinceMs) return comesFrom(shown, own.text);
    // Someone has typed since, so only the very text will do, and only as the answer to an interruption.
    return (
      keyboard.lastInterruptAtMs > keyboard.lastEditAtMs && withoutSpaces(shown) === withoutSpaces(own.text)
    );
  }

  private stateOfAnyProgram(): BoxState {
    if (!this.mayBeInMenu) return this.keyboard.hasUnsentText ? 'draft' : 'empty';
    const screen = this.view();
    if (showsKeyHints(footOf(screen))) return 'hidden';
    if (this.keyboard.hasUnsentText) return 'draft';
    const { column, isVisible } = this.restingCursor ?? screen.cursor;
    return column === screen.cursor.column && isVisible === screen.cursor.isVisible ? 'empty' : 'hidden';
  }
}
