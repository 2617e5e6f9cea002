import type { View } from './view.js';

const TURN_BEGINS_WITHIN_MS = 15_000;

/** OpenCode clears its box some time before it says that it is busy. A prompt typed then would join that turn. */
export class Submission {
  private last: { text: string; atMs: number } | undefined;

  constructor(private readonly view: View) {}

  /** A command need not begin a turn. */
  noteEnter(): void {
    const text = this.view.box?.plainText ?? '';
    if (text.trim() !== '' && !text.startsWith('/')) this.last = { text, atMs: performance.now() };
  }

  noteTurn(): void {
    this.last = undefined;
  }

  isOnItsWay(): boolean {
    const { last } = this;
    const text = this.view.box?.plainText ?? '';
    if (!last || text === last.text) return false;
    // With other text in the box, Enter has only completed a name.
    if (text !== '' || performance.now() - last.atMs > TURN_BEGINS_WITHIN_MS) this.last = undefined;
    return this.last !== undefined;
  }
}
