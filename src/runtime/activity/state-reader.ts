import type { ScreenRules } from '../../adapters/profile/screen-rules.js';
import { isRestingState, type ScreenView, type ShownState } from '../../adapters/screen.js';
import { toPlainLine } from '../../base/text.js';
import { MAX_MESSAGE_LENGTH } from './activity.js';
import type { Keyboard } from './keyboard.js';
import type { Status } from './status-records.js';

// A screen that is half drawn, or between two steps of a turn, looks as if the turn were over.
const REST_LASTS_MS = 400;

/** Reports for a program that does not: it turns what a profile reads in the title and on the screen into states. */
export class StateReader {
  private told: ShownState | undefined;
  private pending: { at: string; sinceMs: number } | undefined;
  private turnBeganAtMs: number | undefined;
  /** A program that has ended leaves its screen and its title behind, and the shell after it would run a prompt. */
  private awaits: 'clean-screen' | 'rest' | undefined;

  constructor(
    private readonly rules: ScreenRules,
    private readonly keyboard: Keyboard,
    /** It will tell whether the turn went on after a dialog was closed. */
    private readonly hasTranscript: boolean,
  ) {}

  /** A state has been seen that has not lasted yet. */
  get isUnsettled(): boolean {
    return this.pending !== undefined;
  }

  /** The program has ended, or reset its terminal. */
  forget(hasEnded: boolean): void {
    this.told = this.pending = this.turnBeganAtMs = undefined;
    if (hasEnded) this.awaits = 'clean-screen';
  }

  /** The report that is due, if any. While no rule fits, the last one stands. */
  look(screen: ScreenView): Status | undefined {
    if (this.awaits === 'clean-screen' && this.rules.findInputBox(screen)) return undefined;
    if (this.awaits) this.awaits = 'rest';
    const shown = this.rules.readState(screen);
    const isResting = shown !== undefined && isRestingState(shown.state);
    const isNews = shown && (shown.at !== this.told?.at || shown.message !== this.told.message);
    if (!isNews || (this.awaits && !isResting)) return (this.pending = undefined);
    if (this.pending?.at !== shown.at) this.pending = { at: shown.at, sinceMs: performance.now() };
    const lastsMs = shown.afterMs ?? (isResting ? REST_LASTS_MS : 0);
    return performance.now() - this.pending.sinceMs < lastsMs ? undefined : this.tell(shown);
  }

  noteSignal(region: 'title' | 'progress', text: string): Status | undefined {
    const shown = this.rules.readSignal(region, text);
    if (!shown) return undefined;
    this.pending = undefined;
    return this.told && isRestingState(this.told.state) ? this.tell(shown) : undefined;
  }

  private tell(shown: ShownState): Status {
    const { turnBeganAtMs = Infinity } = this;
    // Most programs look the same at their start, after an answer and after an interruption.
    const isDone =
      shown.state === 'idle' && turnBeganAtMs < Infinity && this.keyboard.lastInterruptAtMs < turnBeganAtMs;
    const goesOn = this.hasTranscript && this.told?.state === 'blocked';
    this.told = shown;
    this.pending = this.awaits = undefined;
    if (shown.state === 'working')
      this.turnBeganAtMs = goesOn ? performance.now() : Math.min(turnBeganAtMs, performance.now());
    else if (isRestingState(shown.state)) this.turnBeganAtMs = undefined;
    const message = shown.message && toPlainLine(shown.message, MAX_MESSAGE_LENGTH);
    return { state: isDone ? 'done' : shown.state, kind: shown.kind, message };
  }
}
