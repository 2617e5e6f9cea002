import type { ShownDialog } from '../../adapters/screen.js';
import { encodeKey } from '../../base/keys.js';
import type { Profile } from '../../spec/profile/profile.js';

// Until then, the screen may still mark the option from before an arrow key.
const SELECTION_SHOWS_MS = 1000;
const KEY = /\x1b[[O][0-?]*[@-~]|[^]/gu;
const ARROW = /^\x1b[[O]([AB])$/;

/** Tells when a person ends a turn by a profile's own keys, or denies a request. No transcript will say so later. */
export class HandInterruptions {
  private selection = { row: 0, movedAtMs: -Infinity };

  constructor(private readonly keys: Profile['keys']) {}

  endsTurn(data: Buffer, dialog: ShownDialog | undefined): boolean {
    const pressed = data.toString().match(KEY) ?? [];
    return pressed.some((key) => (dialog ? this.denies(key, dialog) : isLastOf(this.keys?.interrupt, key)));
  }

  private denies(key: string, { options, denyKeys }: ShownDialog): boolean {
    const isShown = performance.now() - this.selection.movedAtMs > SELECTION_SHOWS_MS;
    const row = isShown ? options.findIndex(({ isSelected }) => isSelected) : this.selection.row;
    const arrow = ARROW.exec(key)?.[1];
    if (arrow) this.selection = { row: row + (arrow === 'B' ? 1 : -1), movedAtMs: performance.now() };
    // Past its end, a list may go round or stop.
    const mayBeSelected = [
      options.at(row % options.length),
      options[Math.min(Math.max(row, 0), options.length - 1)],
    ];
    const chosen = key === '\r' ? mayBeSelected : [options[Number(key) - 1]];
    return isLastOf(denyKeys, key) || chosen.some((option) => option?.effect === 'deny');
  }
}

function isLastOf(names: string[] | undefined, key: string): boolean {
  const name = names?.at(-1);
  return name !== undefined && key === (encodeKey(name, false) ?? name);
}
