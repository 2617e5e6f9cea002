import { Refused } from '../keeper/protocol.js';

export const MOST_QUEUED_BYTES = 1024 * 1024;
// A task that asks without reading the answers must not fill the queue.
const MOST_ANSWER_BYTES = 4096;
const SLOWEST_RETRY_MS = 200;
const PASTE_PATIENCE_MS = 5000;

const PASTE_START = Buffer.from('\x1b[200~');
const PASTE_END = Buffer.from('\x1b[201~');

export interface Keys {
  data: Buffer;
  /** How long after the last keys, from anyone, these may be typed. */
  gapMs?: number;
  /** A viewer's paste comes in many pieces. */
  isFromViewer?: boolean;
  /** Asked before each write but the first, since a program that is slow to read may end meanwhile. */
  isStillWanted?: (() => boolean) | undefined;
}

interface Piece extends Keys {
  sender: object;
  isBegun?: boolean;
  isTried?: boolean;
  onSettled?: ((isWritten: boolean) => void) | undefined;
}

/** All that is typed into one terminal. What one sender adds at once stays together, and so does a paste. */
export class InputQueue {
  private pieces: Piece[] = [];
  private bytes = 0;
  private answers: Buffer = Buffer.alloc(0);
  /** Only this sender's keys are typed for now. */
  private holder: { sender: object; isPasting: boolean } | undefined;
  private readonly cutOffPastes = new WeakSet<object>();
  private typedAtMs = -Infinity;
  private timer: NodeJS.Timeout | undefined;
  private isClosed = false;

  /** `write` gives the number of bytes that the terminal took; undefined if it is closed. */
  constructor(private readonly write: (data: Buffer) => number | undefined) {}

  get isEmpty(): boolean {
    return this.pieces.length === 0 && !this.holder;
  }

  /** Throws, and adds nothing, if there is no room. Resolves with false if the terminal closes first. */
  add(sender: object, keys: Keys[]): Promise<boolean> {
    const bytes = keys.reduce((sum, { data }) => sum + data.length, 0);
    if (this.bytes + bytes > MOST_QUEUED_BYTES)
      throw new Refused({ code: 'not-reading', message: 'more than 1 MiB would be waiting for it to read' });
    if (this.isClosed || keys.length === 0) return Promise.resolve(!this.isClosed);
    return new Promise((resolve) => {
      if (this.cutOffPastes.delete(sender)) this.push({ sender, data: PASTE_START, isFromViewer: true });
      for (const part of keys)
        this.push({ ...part, sender, onSettled: part === keys.at(-1) ? resolve : undefined });
      this.flush();
    });
  }

  /** For the terminal's own replies, which do not wait for keys that are not due yet. */
  answer(text: string): void {
    if (this.isClosed || this.answers.length + text.length > MOST_ANSWER_BYTES) return;
    this.answers = Buffer.concat([this.answers, Buffer.from(text)]);
    this.flush();
  }

  /** Keeps everyone else's keys back until the returned function is called. */
  holdFor(sender: object): () => void {
    const hold = { sender, isPasting: false };
    this.holder ??= hold;
    return () => {
      if (this.holder === hold) this.holder = undefined;
      this.flush();
    };
  }

  /** A program that is left in the middle of a paste would take every later key for text. */
  endPasteOf(sender: object): void {
    const last = this.pieces.findLast(
      (piece) => piece.sender === sender && pastingAfter(piece) !== undefined,
    );
    if (last ? pastingAfter(last) : this.holder?.sender === sender && this.holder.isPasting) {
      this.push({ sender, data: PASTE_END, isFromViewer: true });
      this.flush();
    }
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.timer);
    for (const { onSettled } of this.pieces.splice(0)) onSettled?.(false);
  }

  private push(piece: Piece): void {
    this.pieces.push(piece);
    this.bytes += piece.data.length;
  }

  // node-pty's own write spins at full CPU, with an unbounded queue, when the task does not read.
  private flush(retryMs = 1): void {
    clearTimeout(this.timer);
    while (!this.isClosed) {
      const { holder } = this;
      const piece =
        this.pieces.find(({ isBegun }) => isBegun) ??
        this.pieces.find(({ sender }) => !holder || sender === holder.sender);
      const isAnswering = this.answers.length > 0 && !piece?.isBegun && !holder?.isPasting;
      const data = isAnswering ? this.answers : piece?.data;
      if (!data) return holder?.isPasting ? this.awaitRestOfPaste(holder.sender) : undefined;
      const waitMs =
        isAnswering || piece?.isBegun ? 0 : this.typedAtMs + (piece?.gapMs ?? 0) - performance.now();
      if (waitMs > 0) return void (this.timer = setTimeout(() => this.flush(), waitMs + 1));

      if (piece && !isAnswering) {
        if (piece.isTried && piece.isStillWanted?.() === false) {
          this.settle(piece, false);
          continue;
        }
        piece.isTried = true;
      }
      const written = this.write(data);
      if (written === undefined) return this.close();
      if (isAnswering) this.answers = data.subarray(written);
      else if (piece && (written > 0 || data.length === 0)) this.advance(piece, written);
      if (written === data.length) continue;
      const nextMs = written > 0 ? 1 : Math.min(SLOWEST_RETRY_MS, retryMs * 2);
      return void (this.timer = setTimeout(() => this.flush(nextMs), nextMs));
    }
  }

  private advance(piece: Piece, written: number): void {
    const { sender, data, isBegun } = piece;
    const isPasting = isBegun ? undefined : pastingAfter(piece);
    if (isPasting) this.holder = { sender, isPasting };
    else if (isPasting === false && this.holder?.isPasting) this.holder = undefined;
    this.typedAtMs = performance.now();
    this.bytes -= written;
    piece.isBegun = true;
    piece.data = data.subarray(written);
    if (piece.data.length === 0) this.settle(piece, true);
  }

  private settle(piece: Piece, isWritten: boolean): void {
    this.bytes -= piece.data.length;
    this.pieces.splice(this.pieces.indexOf(piece), 1);
    piece.onSettled?.(isWritten);
  }

  private awaitRestOfPaste(sender: object): void {
    const cutOff = (): void => {
      this.endPasteOf(sender);
      this.cutOffPastes.add(sender);
    };
    this.timer = setTimeout(cutOff, this.typedAtMs + PASTE_PATIENCE_MS - performance.now());
  }
}

/** Undefined if the data neither starts nor ends a paste. */
function pastingAfter({ data, isFromViewer }: Keys): boolean | undefined {
  if (!isFromViewer) return undefined;
  const [start, end] = [data.lastIndexOf(PASTE_START), data.lastIndexOf(PASTE_END)];
  return start === end ? undefined : start > end;
}
