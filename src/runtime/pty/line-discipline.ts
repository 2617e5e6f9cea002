import { spawnSync } from 'node:child_process';
import { bestEffort } from '../../base/errors.js';
import { readStat } from '../../platform/proc.js';
import { findProgram } from '../../platform/programs.js';
import { Refused } from '../keeper/protocol.js';
import type { Terminal } from './terminal.js';

const LONGEST_LINE = 4095;
// Enter, and the keys that end or drop a line.
const LINE_END = /[\r\n\x03\x04\x15]/;
// Ctrl-Z, also in the kitty and xterm keyboard protocols.
const SUSPEND_KEY = /\x1a|\x1b\[(?:122(?::\d*)*;5(?::1)?u|27;5;122~)/;
const WAKE_AFTER_MS = [300, 1000, 3000];

/** Keeps what Linux does with typed keys from losing input or freezing the program. */
export class LineDiscipline {
  private lineBytes = 0;
  private mayBeFrozen = false;
  private wakeTimers: NodeJS.Timeout[] = [];

  constructor(
    private readonly terminal: Terminal,
    private readonly searchPath = '',
  ) {}

  /** Throws if Linux would silently cut a line of these keys. */
  check(data: Buffer): void {
    const keys = data.toString('latin1');
    const lengths = keys
      .split(LINE_END)
      .map((line, index) => line.length + (index === 0 ? this.lineBytes : 0));
    const isTooLong = lengths.some((length) => length > LONGEST_LINE);
    if (isTooLong && this.readsLines())
      throw new Refused({
        code: 'not-reading',
        message: `it reads a line at a time, and Linux would cut a line of over ${LONGEST_LINE} bytes`,
      });
    this.lineBytes = isTooLong ? 0 : (lengths.at(-1) ?? 0);

    const [stop, start] = [keys.lastIndexOf('\x13'), keys.lastIndexOf('\x11')];
    if (stop !== start) this.mayBeFrozen = stop > start;
    if (SUSPEND_KEY.test(keys)) this.wakeSoon();
  }

  readsLines(): boolean {
    return this.hasFlag('icanon');
  }

  /** Whether Ctrl-S has stopped the output, and Ctrl-Q would not reach the program. True once. */
  takeFreeze(): boolean {
    const isFrozen = this.mayBeFrozen && this.hasFlag('ixon');
    this.mayBeFrozen = false;
    return isFrozen;
  }

  close(): void {
    this.wakeTimers.forEach(clearTimeout);
  }

  /** A program that suspends itself waits for a shell's `fg`. Unless it is a shell's job, none will come. */
  private wakeSoon(): void {
    const { pid } = this.terminal;
    const wake = (): void =>
      bestEffort(() => readStat(pid)?.foregroundGroup === pid && process.kill(-pid, 'SIGCONT'));
    this.close();
    this.wakeTimers = WAKE_AFTER_MS.map((ms) => setTimeout(wake, ms));
  }

  /** Node cannot read a terminal's settings itself. Without stty, keys pass unchecked. */
  private hasFlag(flag: string): boolean {
    const stty = findProgram('stty', `/usr/bin:/bin:${this.searchPath}`, '/');
    const settings =
      stty && spawnSync(stty, ['-F', this.terminal.device, '-a'], { encoding: 'utf8', timeout: 1000 }).stdout;
    return settings?.split(/\s/).includes(flag) ?? false;
  }
}
