import { StringDecoder } from 'node:string_decoder';
import { colourPairsIn, resetColour } from '../../runtime/screen/colours.js';
import { END_OF_LINK } from '../../runtime/screen/links.js';
import { isOnByDefault, KEYPAD, setMode } from '../../runtime/screen/modes.js';
import { ALTERNATE_SCREEN_MODES } from '../../runtime/screen/queries.js';
import { type Csi, numbersOf, osc, SequenceReader } from '../../runtime/screen/sequences.js';

/** What the user's terminal said of itself before anything was shown on it. */
export interface FoundState {
  modes: Map<string, boolean>;
  colours: Map<string, string>;
}

/**
 * Notes what a task's output changes in the user's terminal, in order to undo it. This is the viewer's job and
 * not the keeper's, since a keeper can die.
 */
export class TerminalChanges {
  private readonly decoder = new StringDecoder();
  private readonly reader = new SequenceReader({
    text: () => undefined,
    control: () => undefined,
    dcs: () => undefined,
    escape: (name) => void ('=>'.includes(name) && this.modes.add(KEYPAD)),
    csi: (sequence) => this.noteCsi(sequence),
    osc: (content) => this.noteOsc(content),
  });
  private readonly modes = new Set<string>();
  private readonly colours = new Set<string>();
  private readonly others = new Set<string>();
  /** Progress and status, which a repaint does not bring back. */
  private readonly notices = new Set<string>();
  private isAlternate = false;
  private keyEntries = { normal: 0, alternate: 0 };

  constructor(private readonly found: FoundState) {}

  note(output: Buffer): void {
    this.reader.read(this.decoder.write(output));
  }

  /** Output that undoes all the changes since the last call. It leaves the cursor anywhere. */
  undo(): string {
    const { found, keyEntries } = this;
    const pop = (count: number): string => '\x1b[<u'.repeat(count);
    const modes = [...this.modes].map(
      (mode) => [mode, found.modes.get(mode) ?? isOnByDefault(mode)] as const,
    );
    const colours = [...this.colours].map((slot) => {
      const value = found.colours.get(slot);
      return resetColour(slot) + (value === undefined ? '' : osc(`${slot};${value}`));
    });
    const undoing = [
      '\x18',
      this.isAlternate ? `${pop(keyEntries.alternate)}\x1b[?1049l` : '',
      pop(keyEntries.normal),
      // Those that are off come first, since turning one mouse mode off ends all of them.
      ...modes.sort(([, a], [, b]) => Number(a) - Number(b)).map(([mode, isOn]) => setMode(mode, isOn)),
      ...colours,
      ...this.others,
      `\x1b[r\x1b(B\x0f\x1b[0m${END_OF_LINK}`,
    ].join('');
    for (const changes of [this.modes, this.colours, this.others]) changes.clear();
    this.isAlternate = false;
    this.keyEntries = { normal: 0, alternate: 0 };
    return undoing;
  }

  undoNotices(): string {
    return [...this.notices].join('');
  }

  private noteCsi(sequence: Csi): void {
    const { name } = sequence;
    const screen = this.isAlternate ? 'alternate' : 'normal';
    if (name === '>u') this.keyEntries[screen] += 1;
    else if (name === '<u')
      this.keyEntries[screen] = Math.max(0, this.keyEntries[screen] - (numbersOf(sequence)[0] || 1));
    else if (name === '=u') this.others.add('\x1b[=0u');
    else if (name === '>m') this.others.add('\x1b[>4m');
    else if (name === ' q') this.others.add('\x1b[0 q');
    else if (/^\??[hl]$/.test(name))
      for (const number of numbersOf(sequence)) {
        const mode = name.slice(0, -1) + number;
        if (ALTERNATE_SCREEN_MODES.includes(mode)) this.isAlternate = name.endsWith('h');
        else this.modes.add(mode);
      }
  }

  private noteOsc(content: string): void {
    if (content.startsWith('9;4;')) this.notices.add(osc('9;4;0'));
    else if (content.startsWith('7501;')) this.notices.add(osc('7501;state=clear'));
    else if (/^(?:4|1[012]);/.test(content))
      for (const [slot] of colourPairsIn(content)) this.colours.add(slot);
  }
}
