import { PLAIN } from './cells.js';
import { toLineDrawing } from './characters.js';
import { type ColourPairs, colourPairsIn } from './colours.js';
import type { Grid } from './grid.js';
import { END_OF_LINK } from './links.js';
import { AUTOWRAP, INSERT, KEYPAD } from './modes.js';
import { ALTERNATE_SCREEN_MODES, answerToCsi, answerToDcs } from './queries.js';
import { type Csi, numbersOf, osc, type SequenceHandler } from './sequences.js';
import { TerminalState } from './state.js';

export interface ProgramListener {
  /** The terminal's reply to a query. */
  answer: (reply: string) => void;
  /** The text of an OSC 7501 sequence. */
  status: (report: string) => void;
  /** The window's title or the progress has been set. */
  signal?: (region: 'title' | 'progress', text: string) => void;
  reset: () => void;
  viewerColours: () => ColourPairs;
}

const PROGRAM_STATUS = '7501';
const PROGRESS = '9;4;';
/** Notifications, progress, the clipboard and prompt marks. */
const NOTICES = ['9', '52', '99', '133', '777', PROGRAM_STATUS];
const ASKS = /^52;.*;\?$|^99;[^;]*\b(?:p=\?|p=alive|a=[^;:]*report|c=1)/;

const LONGEST_LINK = 4096;
const SET_SLOTS = '()*+';

/**
 * Carries out a program's output. Only what it understands goes on to the grid and the viewers, and in a form on
 * which terminals agree, so that whatever a viewer's terminal holds can be replayed and undone.
 */
export class Interpreter implements SequenceHandler {
  state: TerminalState;
  /** Bells and other sequences that leave nothing on the screen, for whoever takes them. */
  notices = '';

  constructor(
    private readonly grid: Grid,
    private readonly listener: ProgramListener,
  ) {
    this.state = new TerminalState(grid, listener.viewerColours);
  }

  text(text: string): void {
    this.print(this.state.cursor.drawsLines ? toLineDrawing(text) : text);
  }

  control(character: string): void {
    if (character === '\n' || character === '\r') this.grid.write(character);
    else if (character === '\b') this.state.cursor.backspace();
    else if ('\v\f'.includes(character)) this.grid.write('\n');
    else if (character === '\t') this.state.cursor.tab(1);
    else if (character === '\x07') this.notify(character);
    else if (character === '\x0e') this.state.cursor.useSet(1);
    else if (character === '\x0f') this.state.cursor.useSet(0);
  }

  escape(name: string): void {
    const { cursor, modes } = this.state;
    const slot = name.length === 2 ? SET_SLOTS.indexOf(name.charAt(0)) : -1;
    if (slot >= 0) cursor.loadSet(slot, name.endsWith('0'));
    else if (name === '7') cursor.save();
    else if (name === '8') cursor.restore();
    else if (name === 'H') cursor.setTabStop(true);
    else if (name === 'n' || name === 'o') cursor.useSet(name === 'n' ? 2 : 3);
    else if (name === '=' || name === '>') this.grid.write(modes.set(KEYPAD, name === '='));
    else if (['D', 'E', 'M'].includes(name)) this.grid.write(`\x1b${name}`);
    else if (name === '#8')
      this.grid.write(`${PLAIN}${END_OF_LINK}\x1b#8${this.grid.style}${this.grid.link}`);
    else if (name === 'c') this.reset();
  }

  csi(sequence: Csi): void {
    const { name, whole } = sequence;
    if (name === 'm') return this.grid.write(whole);
    const numbers = numbersOf(sequence);
    if (this.draw(name, numbers) || this.configure(name, numbers)) return;
    const reply = answerToCsi(this.state, sequence);
    if (reply !== undefined) this.listener.answer(reply);
  }

  osc(content: string): void {
    const { colours, titles } = this.state;
    const [code = ''] = content.split(';', 1);
    const text = content.slice(code.length + 1);
    if (['0', '1', '2'].includes(code)) this.grid.write(titles.set(code, text));
    else if (code === '8') this.link(text);
    else if (['104', '110', '111', '112'].includes(code)) this.grid.write(colours.reset(content));
    else if (['4', '10', '11', '12'].includes(code))
      for (const [slot, value] of colourPairsIn(content)) {
        if (value === '?') this.listener.answer(osc(`${slot};${colours.get(slot)}`));
        else this.grid.write(colours.set(slot, value));
      }
    // Claude Code reports only to a terminal that answers this.
    else if (content === `${PROGRAM_STATUS};?`) this.listener.answer(osc(content));
    else if (NOTICES.includes(code) && !ASKS.test(content)) this.notify(osc(content));
    if (code === PROGRAM_STATUS) this.listener.status(text);
    else if (code === '0' || code === '2') this.listener.signal?.('title', titles.window);
    else if (content.startsWith(PROGRESS)) {
      this.state.progress = /^\d?(;\d{0,3})?/.exec(content.slice(PROGRESS.length))?.[0] ?? '';
      this.listener.signal?.('progress', this.state.progress);
    }
  }

  dcs(content: string): void {
    const reply = answerToDcs(this.state, content);
    if (reply !== undefined) this.listener.answer(reply);
  }

  private print(text: string): void {
    const { modes } = this.state;
    this.grid.printer.print(text, modes.isOn(AUTOWRAP), modes.isOn(INSERT));
  }

  /** False if it is none of the sequences that move, erase or scroll. Counts are cut to what the screen can show. */
  private draw(name: string, [first = 0, second = 0]: number[]): boolean {
    const { grid } = this;
    const { cursor } = this.state;
    const { columns, rows } = grid.size;
    const count = first || 1;
    const isAmong = (names: string): boolean => name.length === 1 && names.includes(name);

    if (isAmong('Hf')) grid.write(`\x1b[${count};${second || 1}H`);
    else if (isAmong('ABCDEFG`ae') && cursor.top > 0) cursor.moveInRegion(name, count);
    else if (isAmong('ABCDEFG`ade')) grid.write(`\x1b[${count}${name}`);
    else if (isAmong('@PX')) grid.write(`\x1b[${Math.min(count, columns)}${name}`);
    else if (isAmong('LMST')) grid.write(`\x1b[${Math.min(count, rows)}${name}`);
    else if (isAmong('IZ')) cursor.tab(name === 'I' ? count : -count);
    else if (name === 'r') grid.write(`\x1b[${count};${second || rows}r`);
    // The viewer's scrollback also holds what the user did before attaching, so that one stays.
    else if (name === 'J' && first === 3) grid.clearScrollback();
    else if (/^\??[JK]$/.test(name)) grid.write(first <= 2 ? `\x1b[${first}${name.slice(-1)}` : '');
    else if (name !== 'b') return false;
    else this.repeat(count);
    return true;
  }

  /** Only plain letters are cheap enough to fill a whole screen with. */
  private repeat(count: number): void {
    const { printer, size } = this.grid;
    const isCheap =
      printer.lastCell.length === 1 &&
      printer.lastCell <= '~' &&
      this.state.modes.isOn(AUTOWRAP) &&
      !this.state.modes.isOn(INSERT);
    if (printer.lastCell)
      this.print(printer.lastCell.repeat(Math.min(count, size.columns * (isCheap ? size.rows : 1))));
  }

  /** False if it is none of the sequences that change a setting. */
  private configure(name: string, numbers: number[]): boolean {
    const { grid } = this;
    const { cursor, keys, titles } = this.state;
    const [first = 0, second = 0] = numbers;

    if (/^\??[hl]$/.test(name))
      for (const number of numbers) this.setMode(name.slice(0, -1) + number, name.endsWith('h'));
    else if (name === 's' && numbers.length === 1) cursor.save();
    else if (name === 'u') cursor.restore();
    else if (name === 'g' && first === 0) cursor.setTabStop(false);
    else if (name === 'g' && first === 3) cursor.clearTabStops();
    else if (name === ' q' && first <= 6) grid.write(`\x1b[${(cursor.shape = first)} q`);
    else if (/^[<=>]u$/.test(name)) grid.write(keys.change(name, numbers));
    else if (/^>[mn]$/.test(name) && (first === 4 || first === 0))
      grid.write(keys.setModifyOtherKeys(first === 4 && name === '>m' ? second : 0));
    else if (name === 't' && first === 22) titles.push();
    else if (name === 't' && first === 23) grid.write(titles.pop());
    else if (name === '!p') this.softReset();
    else return false;
    return true;
  }

  private setMode(mode: string, isOn: boolean): void {
    const { cursor, keys, modes } = this.state;
    const movesCursor = mode === '?1048' || mode === '?1049';
    if (movesCursor && isOn) cursor.save();
    if (ALTERNATE_SCREEN_MODES.includes(mode) && isOn !== this.grid.isAlternate) {
      const { popEntry } = keys;
      keys.switchScreen(isOn);
      cursor.keepAcross(`${popEntry}\x1b[?1049${isOn ? 'h' : 'l'}${keys.pushEntry}`);
    }
    if (movesCursor && !isOn) cursor.restore();
    this.grid.write(modes.set(mode, isOn));
  }

  private link(text: string): void {
    const hasTarget = /^[^;]*;./.test(text) && text.length <= LONGEST_LINK;
    this.grid.write(hasTarget ? osc(`8;${text}`) : END_OF_LINK);
  }

  private notify(notice: string): void {
    this.notices += notice;
    this.grid.write(notice);
  }

  private softReset(): void {
    this.state.modes.softReset();
    this.state.cursor.softReset();
    this.grid.writeUnseen('\x1b[!p');
  }

  private reset(): void {
    this.state = new TerminalState(this.grid, this.listener.viewerColours);
    // xterm's reset leaves this mode as it is.
    this.grid.writeUnseen('\x1bc\x1b[20l');
    this.listener.reset();
  }
}
