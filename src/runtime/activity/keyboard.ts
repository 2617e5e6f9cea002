// What a terminal sends by itself: focus, mouse movement, and answers to queries.
const NOT_TYPED =
  /\x1b\[(?:[IO]|<(?:35|6[4-7]);\d+;\d+[Mm]|\?[\d;]*[a-z]|[\d;]*[Rt])|\x1b[\]P].*?(?:\x07|\x1b\\)/gs;
const KEY = /\x1b\[200~[^]*?(?:\x1b\[201~|$)|\x1b\[[0-?]*[ -/]*[@-~]|\x1bO.|[^]/gu;
// Enter, Ctrl-C and Ctrl-U, also in the kitty keyboard protocol.
const CLEARS = /^(?:[\r\n\x03\x15]|\x1b\[(?:13|(?:99|117);5)u)$/;
const ERASES = /^(?:[\x7f\b]|\x1b\[127u)$/;
// Esc and Ctrl-C, also in the kitty and xterm keyboard protocols.
const INTERRUPTS = /^(?:[\x1b\x03]|\x1b\[(?:27(?:;1)?u|99;5u|27;5;99~))$/;
const ARROW = /^\x1b[[O][AB]$/;
// Up recalls an earlier line.
const ADDS = /^(?:[^\x00-\x1f]|\x1b\[200~[^]*|\x1b[[O]A)$/u;

/** A paste is one key. */
export function keysIn(data: Buffer): string[] {
  return data.toString().replace(NOT_TYPED, '').match(KEY) ?? [];
}

/** What people and `send` have typed into a terminal. */
export class Keyboard {
  /** On the clock of `performance.now()`. */
  lastKeyAtMs = -Infinity;
  lastInterruptAtMs = -Infinity;
  /** Of any key that is no interruption. */
  lastEditAtMs = -Infinity;
  /** Of any key but Up and Down, which cannot answer a dialog. */
  lastChoiceAtMs = -Infinity;
  /** Of an Enter after some text. */
  lastSubmitAtMs = -Infinity;
  /** A guess at the length of an unsent line, for a program whose screen tenure cannot read. */
  private unsent = 0;

  get hasUnsentText(): boolean {
    return this.unsent > 0;
  }

  /** For a prompt whose Enter was held back. */
  noteUnsent(text: string): void {
    this.unsent += text.length;
  }

  /** `isAnswer`: a dialog takes these keys, so they do not stay in the line. False if no key is among them. */
  note(data: Buffer, isAnswer: boolean): boolean {
    const keys = keysIn(data);
    if (keys.length === 0) return false;
    this.lastKeyAtMs = performance.now();
    if (keys.some((key) => INTERRUPTS.test(key))) this.lastInterruptAtMs = this.lastKeyAtMs;
    if (!keys.every((key) => INTERRUPTS.test(key))) this.lastEditAtMs = this.lastKeyAtMs;
    if (!keys.every((key) => ARROW.test(key))) this.lastChoiceAtMs = this.lastKeyAtMs;
    for (const key of isAnswer ? [] : keys) {
      if (key === '\r' && this.unsent > 0) this.lastSubmitAtMs = this.lastKeyAtMs;
      if (CLEARS.test(key)) this.unsent = 0;
      else if (ERASES.test(key)) this.unsent = Math.max(0, this.unsent - 1);
      else if (ADDS.test(key)) this.unsent += key.startsWith('\x1b') ? Math.max(key.length - 12, 1) : 1;
    }
    return true;
  }
}
