import { StringDecoder } from 'node:string_decoder';
import { escapeControls } from '../../base/text.js';
import { columnsOf } from '../../runtime/screen/characters.js';
import { type Csi, numbersOf, type SequenceHandler, SequenceReader } from '../../runtime/screen/sequences.js';

const WIDEST_GAP = 200;
const TAB_WIDTH = 8;

/** Keeps a log's text and colours, and drops what would drive the reader's terminal. */
export class TextAndColours implements SequenceHandler {
  private readonly decoder = new StringDecoder();
  private readonly reader = new SequenceReader(this);
  private kept = '';
  private column = 0;
  private row = 1;
  private isLineEmpty = true;

  filter(bytes: Buffer): string {
    this.kept = '';
    this.reader.read(this.decoder.write(bytes));
    return this.kept;
  }

  text(text: string): void {
    this.kept += escapeControls(text);
    this.column += columnsOf(text);
    this.isLineEmpty = false;
  }

  control(character: string): void {
    if (!'\t\n\r'.includes(character)) return;
    this.kept += character;
    this.column = character === '\t' ? this.column + TAB_WIDTH - (this.column % TAB_WIDTH) : 0;
    if (character === '\n') [this.isLineEmpty, this.row] = [true, this.row + 1];
  }

  /** A full-screen program moves the cursor where another would print spaces and line ends. */
  csi(sequence: Csi): void {
    const { name, whole } = sequence;
    const [first = 0, second = 0] = numbersOf(sequence);
    const count = first || 1;
    if (name === 'm') this.kept += whole;
    else if (name === 'C' || name === 'a') this.moveTo(this.row, this.column + count);
    else if (name === 'G' || name === '`') this.moveTo(this.row, count - 1);
    else if (name === 'H' || name === 'f') this.moveTo(count, (second || 1) - 1);
    else if (name === 'd') this.moveTo(count, this.column);
    else if (name === 'A' || name === 'F') this.moveTo(this.row - count, name === 'A' ? this.column : 0);
    else if (name === 'B' || name === 'E') this.moveTo(this.row + count, name === 'B' ? this.column : 0);
  }

  escape(): void {}
  osc(): void {}
  dcs(): void {}

  private moveTo(row: number, column: number): void {
    if (!this.isLineEmpty && (row !== this.row || column < this.column)) this.control('\n');
    this.row = row;
    this.kept += ' '.repeat(Math.max(0, Math.min(WIDEST_GAP, column - this.column)));
    this.column = Math.max(this.column, column);
  }
}
