import { osc } from './sequences.js';

const LONGEST_TITLE = 1024;
const DEEPEST_STACK = 10;

/** The window's title (OSC 2) and the tab's (OSC 1). Each method gives what to write. */
export class Titles {
  private current: Partial<Record<'1' | '2', string>> = {};
  private stack: Titles['current'][] = [];

  get window(): string {
    return this.current[2]?.trimEnd() ?? '';
  }

  /** Code 0 sets both. */
  set(code: string, text: string): string {
    // A copy, since a part of a long string would keep all of it in memory.
    const title = Buffer.from(text.slice(0, LONGEST_TITLE)).toString();
    this.current = code === '0' ? { 1: title, 2: title } : { ...this.current, [code]: title };
    return osc(`${code};${title}`);
  }

  push(): void {
    this.stack = [...this.stack, this.current].slice(-DEEPEST_STACK);
  }

  pop(): string {
    const earlier = this.stack.pop();
    if (!earlier) return '';
    for (const code of ['1', '2'] as const)
      if (code in this.current) this.current = { ...this.current, [code]: earlier[code] ?? '' };
    return this.replay();
  }

  replay(): string {
    const { 1: tab, 2: window } = this.current;
    if (tab !== undefined && tab === window) return osc(`0;${tab}`);
    return Object.entries(this.current)
      .map(([code, title]) => osc(`${code};${title}`))
      .join('');
  }
}
