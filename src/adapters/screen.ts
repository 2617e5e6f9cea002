import type { Effect, StateRule } from '../spec/profile/profile.js';

/* What can be told from a program's screen. Each `at` is the place of the profile's rule that told it. */

interface Cell {
  row: number;
  column: number;
}

export interface ScreenView {
  lines: string[];
  cursor: Cell & { isVisible: boolean };
  isDim(row: number, column: number): boolean;
  /** The lines without so many columns on the right. */
  linesWithout?(columns: number): string[];
  /** Whether the row goes on with the one above. */
  isWrapped?(row: number): boolean;
  title?: string;
  /** What followed `9;4;` in its last OSC of that kind. */
  progress?: string;
  takesPastes?: boolean;
}

/** The box in which a program takes its prompt. */
export interface InputBox {
  at: string;
  /** Of its border, if it has one. */
  topRow: number;
  /** Where the first character goes. */
  start: Cell;
  lastRow: number;
  /** Its rows from the start's column on, without a hint that the profile knows. */
  text: string[];
  /** The terminal's, or the end of the text if the program draws its own. */
  cursor: Cell;
  /** What is typed there runs as a shell command. */
  isShell: boolean;
}

export interface Choice {
  label: string;
  /** What the program says below the label, or beside it. */
  description: string;
  isSelected: boolean;
  /** In a list that shows no selection. */
  digit?: string | undefined;
}

export interface ShownOption extends Choice {
  at?: string | undefined;
  effect: Effect;
  /** Only where several can be chosen. */
  isTicked?: boolean;
  /** The keys that choose it at once. Without them, it is selected with the arrows. */
  keys?: string[] | undefined;
  /** The keys that open a text field once it is selected. Undefined if it has none. */
  keysToType?: string[] | undefined;
  /** Its label is someone's unsent text. */
  isDraft?: boolean | undefined;
}

/** A dialog of a kind that its profile knows. */
export interface ShownDialog {
  at: string;
  kind: 'permission' | 'trust' | 'question';
  /** What it says before its options. `detail` is the command or the change, between the two other parts. */
  above: string[];
  detail: string[];
  below: string[];
  /** Some of it does not fit on the screen. */
  isCut: boolean;
  options: ShownOption[];
  /** Only if its list scrolls: the index of the first option in view. More may follow the last. */
  firstShown?: number;
  /** What ticks the selected option, if not Space. */
  tickKeys?: string[] | undefined;
  /** What submits the ticks while the first option is selected, if not Tab. */
  submitKeys?: string[] | undefined;
  /** Someone has begun to type into it. */
  hasDraft: boolean;
  /** It changes when the program notes an answer above the dialog, which tells it from a next that looks the same. */
  answersAbove?: string | undefined;
  /** If they are not Escape. */
  denyKeys?: string[] | undefined;
}

export interface ShownState extends Pick<StateRule, 'at' | 'state' | 'afterMs'> {
  kind: NonNullable<StateRule['kind']> | null;
  message: string | null;
  /** The line that the rule has matched. */
  line?: string | undefined;
}

export function isRestingState(state: StateRule['state']): boolean {
  return state !== 'working' && state !== 'blocked';
}

export function trimmed(lines: string[]): string[] {
  return lines.map((line) => line.trim()).filter(Boolean);
}
