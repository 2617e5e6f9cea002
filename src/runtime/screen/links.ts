import { osc } from './sequences.js';

export const END_OF_LINK = osc('8;;');

const MOST_CHARACTERS = 128 * 1024;
// What a link costs beside its text.
const OVERHEAD = 64;

/** Numbers the hyperlinks that cells refer to. xterm's own table keeps every link that is redrawn in place. */
export class Links {
  /** Oldest first. */
  private readonly byNumber = new Map<number, string>();
  private readonly numbers = new Map<string, number>();
  private characters = 0;
  private last = 0;

  constructor(private readonly findUsed: () => Set<number>) {}

  numberOf({ id, uri }: { id?: string; uri: string }): number {
    const link = `${id === undefined ? '' : `id=${id}`};${uri}`;
    const known = this.numbers.get(link);
    if (known !== undefined) return known;
    if (this.characters > MOST_CHARACTERS) this.makeRoom();
    this.characters += link.length + OVERHEAD;
    this.numbers.set(link, (this.last += 1));
    this.byNumber.set(this.last, link);
    return this.last;
  }

  /** The sequence that starts this link, or ends the one before if there is no such link. */
  start(number: number): string {
    return osc(`8;${this.byNumber.get(number) ?? ';'}`);
  }

  private makeRoom(): void {
    const used = this.findUsed();
    for (const [number, link] of this.byNumber) if (!used.has(number)) this.forget(number, link);
    for (const [number, link] of this.byNumber)
      if (this.characters > MOST_CHARACTERS / 2) this.forget(number, link);
  }

  private forget(number: number, link: string): void {
    this.byNumber.delete(number);
    this.numbers.delete(link);
    this.characters -= link.length + OVERHEAD;
  }
}
