import type { ShownDialog, ShownOption } from '../../adapters/screen.js';
import { encodeKey } from '../../base/keys.js';
import type { Profile } from '../../spec/profile/profile.js';
import { keysIn } from './keyboard.js';

// Until then, the screen may still mark the option from before a key.
const SELECTION_SHOWS_MS = 1000;
const ARROW = /^\x1b[[O]([AB])$/;
// Also in the kitty keyboard protocol.
const ENTER = /^(?:\r|\x1b\[13u)$/;

/** Follows a person's keys through dialogs, since no program reports which option was chosen. */
export class HandChoices {
  /** `row` is NaN after a key that may have moved the selection anywhere. */
  private selection: { row: number; movedAtMs: number } | undefined;

  constructor(private readonly keys: Profile['keys']) {}

  /** `chosen` has each option that the keys may have chosen. */
  follow(data: Buffer, dialog: ShownDialog | undefined): { chosen: ShownOption[]; endsTurn: boolean } {
    const pressed = keysIn(data);
    if (!dialog) this.selection = undefined;
    const chosen = dialog ? pressed.flatMap((key) => this.choose(key, dialog.options)) : [];
    const lastName = (dialog ? dialog.denyKeys : this.keys?.interrupt)?.at(-1);
    const isEnded = lastName !== undefined && pressed.includes(encodeKey(lastName, false) ?? lastName);
    return { chosen, endsTurn: isEnded || chosen.some(({ effect }) => effect === 'deny') };
  }

  private choose(key: string, options: ShownOption[]): ShownOption[] {
    const { selection } = this;
    const shownRow = options.findIndex(({ isSelected }) => isSelected);
    const isMoving = selection && performance.now() - selection.movedAtMs < SELECTION_SHOWS_MS;
    const row = isMoving ? selection.row : shownRow < 0 ? NaN : shownRow;
    const numbered = /^\d$/.test(key) ? options[Number(key) - 1] : undefined;
    this.selection = undefined;
    if (numbered) return [numbered];
    if (!ENTER.test(key)) {
      const arrow = ARROW.exec(key)?.[1];
      this.selection = { row: arrow ? row + (arrow === 'B' ? 1 : -1) : NaN, movedAtMs: performance.now() };
      return [];
    }
    // Past its end, a list may go round or stop.
    const rows = [(row + options.length) % options.length, Math.min(Math.max(row, 0), options.length - 1)];
    return Number.isNaN(row) ? options : options.filter((_, index) => rows.includes(index));
  }
}
