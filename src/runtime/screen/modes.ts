/* A mode goes by its number, after a ? if it is a private one. Those that are not listed here reach no viewer. */

export const ORIGIN = '?6';
export const AUTOWRAP = '?7';
export const REVERSE_WRAP = '?45';
export const INSERT = '4';
export const CURSOR_VISIBLE = '?25';
export const CURSOR_KEYS = '?1';
export const KEYPAD = '?66';
export const FOCUS_REPORTS = '?1004';
export const BRACKETED_PASTE = '?2004';
export const SYNCHRONISED = '?2026';
export const THEME_REPORTS = '?2031';

const MOUSE_TRACKING = ['?9', '?1000', '?1002', '?1003'];
const MOUSE_ENCODINGS = ['?1005', '?1006', '?1015', '?1016'];

/** These change what output does. 20 makes a line feed return too. */
export const DRAWING_MODES = [ORIGIN, AUTOWRAP, INSERT, SYNCHRONISED, REVERSE_WRAP, '20'];
/** ?5 is reverse video. */
const OTHER_MODES = [
  ...[CURSOR_VISIBLE, CURSOR_KEYS, KEYPAD, FOCUS_REPORTS, BRACKETED_PASTE, THEME_REPORTS, '?5'],
  ...MOUSE_TRACKING,
  ...MOUSE_ENCODINGS,
];
/** A blinking cursor, and the wheel as arrow keys. They stay as the viewer has them until the program sets them. */
const PREFERENCES = ['?12', '?1007'];
export const KNOWN_MODES = [...DRAWING_MODES, ...OTHER_MODES, ...PREFERENCES];

const SOFT_RESET = [
  ...DRAWING_MODES.slice(0, -1),
  CURSOR_VISIBLE,
  CURSOR_KEYS,
  KEYPAD,
  FOCUS_REPORTS,
  BRACKETED_PASTE,
];

export function isOnByDefault(mode: string): boolean {
  return mode === AUTOWRAP || mode === CURSOR_VISIBLE;
}

export function setMode(mode: string, isOn: boolean): string {
  // More terminals know the keypad's older sequences.
  if (mode === KEYPAD) return isOn ? '\x1b=' : '\x1b>';
  return `\x1b[${mode}${isOn ? 'h' : 'l'}`;
}

export class Modes {
  /** In the order of their last change, since the mouse modes replace each other. */
  private readonly changed = new Map<string, boolean>();

  isOn(mode: string): boolean {
    const state = this.changed.get(mode);
    if (state === undefined) return isOnByDefault(mode);
    if (!MOUSE_TRACKING.includes(mode)) return state;
    const [last, isOn] = [...this.changed].findLast(([other]) => MOUSE_TRACKING.includes(other)) ?? [];
    return last === mode && isOn === true;
  }

  /** Gives what to write. */
  set(mode: string, isOn: boolean): string {
    if (!KNOWN_MODES.includes(mode)) return '';
    this.changed.delete(mode);
    this.changed.set(mode, isOn);
    return setMode(mode, isOn);
  }

  softReset(): void {
    for (const mode of SOFT_RESET) this.changed.delete(mode);
  }

  /** Sequences that set those of them that are, or are not, drawing modes, on a terminal in any state. */
  replay(kind: 'drawing' | 'other'): string {
    const defaults = (kind === 'drawing' ? DRAWING_MODES : OTHER_MODES).filter(
      (mode) => !this.changed.has(mode),
    );
    const changes = [...this.changed].filter(
      ([mode]) => DRAWING_MODES.includes(mode) === (kind === 'drawing'),
    );
    return [...defaults.map((mode) => [mode, isOnByDefault(mode)] as const), ...changes]
      .map(([mode, isOn]) => setMode(mode, isOn))
      .join('');
  }
}
