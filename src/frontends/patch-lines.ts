import { StringDecoder } from 'node:string_decoder';
import { escapeControls } from '../base/text.js';

/** A longer line is given in several pieces. */
const LONGEST_PIECE = 64 * 1024;

export interface PatchLine {
  /** With no control character but tabs. */
  text: string;
  colour: 'red' | 'green' | 'dim' | 'bold' | undefined;
  /** False if the line goes on in the next piece. */
  isWhole: boolean;
}

/** Turns the bytes of a patch, as they come, into lines for a terminal. */
export class PatchLines {
  private readonly decoder = new StringDecoder();
  private rest = '';
  private isInHunk = false;
  private last: PatchLine | undefined;

  read(bytes: Buffer): PatchLine[] {
    const texts = (this.rest + this.decoder.write(bytes)).split('\n');
    this.rest = texts.pop() ?? '';
    const lines = texts.map((text) => this.toLine(text, true));
    if (this.rest.length > LONGEST_PIECE) {
      lines.push(this.toLine(this.rest, false));
      this.rest = '';
    }
    return lines;
  }

  private toLine(raw: string, isWhole: boolean): PatchLine {
    const colour = this.last && !this.last.isWhole ? this.last.colour : this.colourOf(raw);
    const text = raw.replace(/\r$/, '␍').replace(/[^\t]+/g, escapeControls);
    return (this.last = { text, colour, isWhole });
  }

  private colourOf(line: string): PatchLine['colour'] {
    if (line.startsWith('diff ')) this.isInHunk = false;
    if (line.startsWith('@@')) {
      this.isInHunk = true;
      return 'dim';
    }
    if (!this.isInHunk) return 'bold';
    return line.startsWith('+') ? 'green' : line.startsWith('-') ? 'red' : undefined;
  }
}
