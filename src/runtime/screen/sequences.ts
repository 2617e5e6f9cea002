/** `ESC [ ? 1 ; 2 $ p` has the name `?$p` and the parameters `1;2`. */
export interface Csi {
  name: string;
  parameters: string;
  whole: string;
}

export interface SequenceHandler {
  text(text: string): void;
  control(character: string): void;
  /** What follows the ESC, such as `7` or `(0`. */
  escape(name: string): void;
  csi(sequence: Csi): void;
  osc(content: string): void;
  dcs(content: string): void;
}

const LONGEST_SEQUENCE = 256;
// Enough for a copy to the clipboard.
const LONGEST_STRING = 1024 * 1024;
// Stray bytes, as from a binary file, can open a string that would hide all later output.
const STRING_PATIENCE_MS = 5000;
const NEVER_VALID = '\x1b[??';

const TEXT = /[^\x00-\x1f\x7f-\x9f]+/y;
const CSI = /\x1b\[([<=>?]?)([\d;:]*)([ -/]*[@-~])/y;
const BEGINNING = /\x1b(?:\[[ -?]*|[ -/]*)/y;
const STRING_END = /[\x07\x18\x1a\x1b]/g;
const CONTROLS = /[\x00-\x1f\x7f-\x9f]/g;

/** Splits terminal output into text and whole sequences. What is malformed or too long is dropped. */
export class SequenceReader {
  private unfinished = '';
  private string: { kind: string; content: string | null; openedAtMs: number } | undefined;

  constructor(private readonly handler: SequenceHandler) {}

  get isBetweenSequences(): boolean {
    return this.unfinished === '' && !this.string;
  }

  read(chunk: string): void {
    let text = this.unfinished + chunk;
    this.unfinished = '';
    if (this.string && performance.now() - this.string.openedAtMs > STRING_PATIENCE_MS)
      this.string = undefined;

    for (let at = 0; at < text.length;) {
      if (this.string) at = this.readString(text, at);
      else if (text[at] !== '\x1b') at = this.readText(text, at);
      else {
        const end = this.readSequence(text, at);
        if (end !== undefined) at = end;
        else [text, at] = this.skipInterruption(text, at);
      }
    }
  }

  private readText(text: string, at: number): number {
    TEXT.lastIndex = at;
    if (TEXT.test(text)) {
      const end = TEXT.lastIndex;
      this.handler.text(text.slice(at, end));
      return end;
    }
    this.handler.control(text.charAt(at));
    return at + 1;
  }

  /** Gives its end; undefined if a control character comes first. */
  private readSequence(text: string, at: number): number | undefined {
    CSI.lastIndex = at;
    const csi = CSI.exec(text);
    if (csi) {
      const whole = csi[0];
      if (whole.length <= LONGEST_SEQUENCE)
        this.handler.csi({ name: `${csi[1]}${csi[3]}`, parameters: csi[2] ?? '', whole });
      return at + whole.length;
    }
    const end = endOfBeginning(text, at);
    const next = text.charAt(end);
    if (next === '') this.unfinished = end - at > LONGEST_SEQUENCE ? NEVER_VALID : text.slice(at);
    else if ('\x18\x1a\x1b'.includes(next) || next > '\x7f') return end;
    else if (next < ' ' || next === '\x7f') return undefined;
    else if (end === at + 1 && ']PX^_'.includes(next))
      this.string = { kind: next, content: '', openedAtMs: performance.now() };
    else if (text[at + 1] !== '[') this.handler.escape(text.slice(at + 1, end + 1));
    return end + 1;
  }

  /** A control character inside a sequence takes effect, and the sequence goes on. */
  private skipInterruption(text: string, at: number): [string, number] {
    const end = endOfBeginning(text, at);
    this.handler.control(text.charAt(end));
    return [text.slice(at, end) + text.slice(end + 1), 0];
  }

  private readString(text: string, at: number): number {
    const { string } = this;
    if (!string) return at;
    STRING_END.lastIndex = at;
    const end = STRING_END.exec(text)?.index ?? text.length;
    if (string.content !== null)
      string.content =
        string.content.length + end - at > LONGEST_STRING ? null : string.content + text.slice(at, end);
    const terminator = text.charAt(end);
    if (terminator === '' || (terminator === '\x07' && string.kind !== ']')) return end + 1;

    this.string = undefined;
    // The backslash after an ESC is then read as a sequence of its own, which does nothing.
    if (string.content !== null && '\x07\x1b'.includes(terminator)) {
      if (string.kind === ']') this.handler.osc(string.content.replace(CONTROLS, ''));
      if (string.kind === 'P') this.handler.dcs(string.content);
    }
    return terminator === '\x1b' ? end : end + 1;
  }
}

function endOfBeginning(text: string, at: number): number {
  BEGINNING.lastIndex = at;
  BEGINNING.test(text);
  return BEGINNING.lastIndex;
}

/** A missing one is 0. */
export function numbersOf({ parameters }: Csi): number[] {
  return parameters.split(';').map((number) => Math.min(parseInt(number, 10) || 0, 65_535));
}

export function osc(content: string): string {
  return `\x1b]${content}\x1b\\`;
}
