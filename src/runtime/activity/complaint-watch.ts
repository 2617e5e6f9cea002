import { isSlashCommand } from '../prompts/matching.js';
import type { BoxWatch } from './input-box.js';

/** What the screen comes to say against one prompt. It is made before the prompt is typed. */
export class ComplaintWatch {
  /** Empty unless the prompt is one of the program's own commands. */
  private readonly command: string;
  private readonly before: string | null;
  private readonly timesShownBefore: number;
  private kept: string | null = null;

  constructor(
    private readonly box: BoxWatch,
    text: string,
  ) {
    const [word = ''] = text.split(/\s/, 1);
    this.command = isSlashCommand(word) ? word : '';
    this.before = box.complaint();
    this.timesShownBefore = this.before === null ? 0 : box.timesShown(this.before);
  }

  read(wasErased: boolean): string | null {
    const shown = this.box.complaint();
    const isNew = shown !== this.before || wasErased || this.isRepeated(shown);
    return (isNew ? shown : null) ?? this.kept;
  }

  /** A command has no other sign of failure, and a report from work in the background may take its place at once. */
  keepIfCommand(wasErased: boolean): void {
    if (this.command) this.kept = this.read(wasErased);
  }

  /** A screen that is full of one complaint shows no more of it, but the complaint then names the command, as a rule. */
  private isRepeated(shown: string | null): boolean {
    if (shown === null || !this.command || this.box.state() !== 'empty') return false;
    return this.box.timesShown(shown) > this.timesShownBefore || shown.endsWith(` ${this.command}`);
  }
}
