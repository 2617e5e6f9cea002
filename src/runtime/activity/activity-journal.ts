import { toPlainLine } from '../../base/text.js';
import { recordEvent } from '../../catalog/journal.js';
import type { SpawnPlan } from '../keeper/launch.js';
import { type Activity, describeActivity } from './activity.js';

const BURST = 30;
const THEN_EVERY_MS = 2000;
const MOST_CHARACTERS = 200;
const MOST_REQUEST_CHARACTERS = 1000;

/** What is told of the turn that has left the program in its state. */
export interface TurnNote {
  promptId: string | null;
  answer: string | null;
}

/** Notes a task's changes in the journal, but so seldom that no program can wash the other events out. */
export class ActivityJournal {
  private allowance = BURST;
  private countedAtMs = performance.now();
  private waiting: { activity: Activity; turn: TurnNote | undefined } | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly plan: SpawnPlan) {}

  /** Past the limit, only the latest change is noted. */
  note(activity: Activity, turn: TurnNote | undefined): void {
    this.waiting = { activity, turn };
    const nowMs = performance.now();
    this.allowance = Math.min(BURST, this.allowance + (nowMs - this.countedAtMs) / THEN_EVERY_MS);
    this.countedAtMs = nowMs;
    if (this.allowance >= 1) this.flush();
    else this.timer ??= setTimeout(() => this.flush(), THEN_EVERY_MS);
  }

  flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.waiting === undefined) return;
    const { site, runtimeId, claim } = this.plan;
    const { activity, turn } = this.waiting;
    const { state, kind, message, dialog } = activity;
    const answer = turn?.answer ? toPlainLine(turn.answer, MOST_CHARACTERS) : null;
    const details = {
      state,
      kind,
      message: message && toPlainLine(message, MOST_CHARACTERS),
      ...(dialog && { dialogId: dialog.id, request: toPlainLine(dialog.request, MOST_REQUEST_CHARACTERS) }),
      ...(turn && { promptId: turn.promptId, answer }),
    };
    recordEvent(site, {
      type: 'activity',
      agent: claim.agent,
      runtimeId,
      message: describeActivity({ state, kind, message: details.message ?? answer }),
      details,
    });
    this.allowance -= 1;
    this.waiting = undefined;
  }
}
