const DEEPEST_STACK = 16;
const ALL_FLAGS = 0b1_1111;

/**
 * How the program wants keys encoded: by kitty's protocol, which has a stack of flags for each screen, and by xterm's
 * modifyOtherKeys. A viewer's own stack gets one entry at most, so that a program cannot pop the user's.
 */
export class KeyModes {
  modifyOtherKeys = 0;
  private stack = [0];
  private normalStack: number[] | undefined;

  get flags(): number {
    return this.stack.at(-1) ?? 0;
  }

  get pushEntry(): string {
    return this.flags ? `\x1b[>${this.flags}u` : '';
  }

  get popEntry(): string {
    return this.flags ? '\x1b[<u' : '';
  }

  /** Takes `CSI > u`, `CSI < u` or `CSI = u`, and gives what to write. */
  change(name: string, [value = 0, how = 1]: number[]): string {
    const { popEntry, flags, stack } = this;
    const given = value & ALL_FLAGS;
    if (name === '>u') this.stack = [...stack, given].slice(-DEEPEST_STACK);
    else if (name === '<u') this.stack = stack.slice(0, -(value || 1));
    else this.stack = [...stack.slice(0, -1), how === 2 ? flags | given : how === 3 ? flags & ~given : given];
    return this.flags === flags ? '' : popEntry + this.pushEntry;
  }

  /** Gives what to write. */
  setModifyOtherKeys(level: number): string {
    this.modifyOtherKeys = Math.min(level, 3);
    return level ? `\x1b[>4;${this.modifyOtherKeys}m` : '\x1b[>4m';
  }

  switchScreen(isAlternate: boolean): void {
    [this.stack, this.normalStack] = isAlternate ? [[0], this.stack] : [this.normalStack ?? [0], undefined];
  }

  replay(): string {
    return this.pushEntry + (this.modifyOtherKeys ? `\x1b[>4;${this.modifyOtherKeys}m` : '');
  }
}
