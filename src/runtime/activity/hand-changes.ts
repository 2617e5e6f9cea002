import type { ActivityTracker } from './tracker.js';
import type { Turns } from './turns.js';

// Enter, also in the kitty keyboard protocol, and the number of an option.
const CHOOSES = /\r|\x1b\[13u|^\d$/;

/** What a person has changed in a program that its transcript may not show. */
export class HandChanges {
  hasEarlyChoice = false;
  /** What the screen has said of a setting that only the running program has. */
  unsaved: string | undefined;
  private hadTurn = false;
  private modeAtStart: string | undefined;
  private chosenAtMs: number | undefined;

  constructor(
    private readonly tracker: ActivityTracker,
    private readonly turns: Turns,
  ) {
    tracker.on('news', (kind) => {
      const rules = tracker.adapter?.screen;
      if (kind === 'screen' && rules?.knows('unsaved'))
        this.unsaved ??= rules.readSign('unsaved', tracker.view())?.text;
      if (kind === 'screen' && (tracker.isUntouched || !this.modeAtStart))
        this.modeAtStart = this.mode ?? this.modeAtStart;
    });
    turns.on('verdict', () => {
      const { openedAtMs = -Infinity, verdict } = turns.latest ?? {};
      if (!verdict?.turns.some(({ hasOutput }) => hasOutput)) return;
      this.hadTurn = true;
      if (openedAtMs > (this.chosenAtMs ?? Infinity)) this.chosenAtMs = undefined;
    });
  }

  /** A rewind, for one, is recorded only with the next turn. */
  get hasUnrecordedChoice(): boolean {
    return this.chosenAtMs !== undefined;
  }

  get hasOtherMode(): boolean {
    return this.mode !== this.modeAtStart;
  }

  noteKeys(data: Buffer): void {
    const { adapter, readyAtMs, box } = this.tracker;
    if (!adapter || readyAtMs === undefined || !CHOOSES.test(data.toString())) return;
    const isInTurn = this.turns.open.some(
      ({ verdict }) => verdict.state === 'running' || verdict.state === 'handed-off',
    );
    if (isInTurn || box.state() !== 'hidden') return;
    this.chosenAtMs = performance.now();
    this.hasEarlyChoice ||= !this.hadTurn;
  }

  private get mode(): string | undefined {
    return this.tracker.adapter?.screen.readSign('mode', this.tracker.view())?.text;
  }
}
