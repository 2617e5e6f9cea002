export interface KeyListener {
  keys: (data: Buffer) => void;
  detach: () => void;
  /** True if the sequence was the terminal's own word, and no key. */
  report: (sequence: string) => boolean;
}

const PASTE_START = '\x1b[200~';
const PASTE_END = '\x1b[201~';
const SEQUENCE = /\x1b\[[0-?]*[ -/]*[@-~]|\x1b\]\d[ -~]*(?:\x07|\x1b\\)|\x1c/g;
const NEEDS_SORTING = /[\x1b\x1c\x80-\xff]/;
const UNFINISHED =
  /(?:\x1b\]\d[ -~]{0,64}\x1b?|\x1b(?:\[[ -?]{0,32}|\])?|[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})$/;
// A lone escape is a key too, so the rest of a sequence gets little time.
const REST_OF_ESCAPE_MS = 15;
const REST_OF_SEQUENCE_MS = 200;
const PASTE_PATIENCE_MS = 5000;

const BACKSLASH = '92';
const CONTROL = 0b100;
const LOCK_KEYS = 0b1100_0000;
const RELEASE = '3';

/** Ctrl-\, also in the xterm and kitty keyboard protocols. Most terminals send the same byte for Ctrl-4. */
function isDetachKey(sequence: string): boolean {
  if (sequence === '\x1c') return true;
  const xterm = /^\x1b\[27;(\d+);(\d+)~$/.exec(sequence);
  const kitty = /^\x1b\[([\d:]+);(\d+)(?::(\d))?(?:;[\d:]*)?u$/.exec(sequence);
  // After kitty's key come the same key with Shift, and the one at its place on a US keyboard.
  const [codes = '', modifiers] = xterm ? [xterm[2], xterm[1]] : [kitty?.[1], kitty?.[2]];
  const isControl = ((Number(modifiers) - 1) & ~LOCK_KEYS) === CONTROL;
  return isControl && kitty?.[3] !== RELEASE && codes.split(':').includes(BACKSLASH);
}

/** Sorts what a user's terminal sends into keys for the task, the detach key, and reports. It cuts no sequence in two. */
export class KeyReader {
  private unfinished = '';
  private isPasting = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly listener: KeyListener) {}

  read(data: Buffer): void {
    clearTimeout(this.timer);
    const text = this.unfinished + data.toString('latin1');
    if (!this.isPasting && !NEEDS_SORTING.test(text)) return this.listener.keys(data);
    this.unfinished = UNFINISHED.exec(text.slice(-80))?.[0] ?? '';
    this.sort(text.slice(0, text.length - this.unfinished.length));
    if (this.unfinished === '' && !this.isPasting) return;
    const waitMs = this.unfinished === '\x1b' ? REST_OF_ESCAPE_MS : REST_OF_SEQUENCE_MS;
    this.timer = setTimeout(() => this.giveUp(), this.isPasting ? PASTE_PATIENCE_MS : waitMs).unref();
  }

  close(): void {
    clearTimeout(this.timer);
  }

  private giveUp(): void {
    this.emit(this.unfinished);
    this.unfinished = '';
    // Else a paste whose end was lost would take the detach key for text for ever.
    this.isPasting = false;
  }

  private sort(text: string): void {
    let from = 0;
    for (const { 0: sequence, index } of text.matchAll(SEQUENCE)) {
      if (sequence === PASTE_START || sequence === PASTE_END) this.isPasting = sequence === PASTE_START;
      const isDetach = !this.isPasting && isDetachKey(sequence);
      if (this.isPasting || !(isDetach || this.listener.report(sequence))) continue;
      this.emit(text.slice(from, index));
      from = index + sequence.length;
      if (isDetach) this.listener.detach();
    }
    this.emit(text.slice(from));
  }

  private emit(keys: string): void {
    if (keys !== '') this.listener.keys(Buffer.from(keys, 'latin1'));
  }
}
