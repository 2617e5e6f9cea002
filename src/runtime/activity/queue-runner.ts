import { messageOf, TenureError } from '../../base/errors.js';
import { Refused, type Reply } from '../keeper/protocol.js';
import { dueIn, settle, waitingIn } from '../prompts/settling.js';
import type { PromptEntry, PromptStore } from '../prompts/store.js';
import { isFailureOfIo, problemOf } from '../prompts/transcripts.js';
import { ending } from '../prompts/verdict.js';
import { isBetweenTurns } from './activity.js';
import type { Continuer } from './continuer.js';
import { endlessJob, type Job, type Obstacle, type PromptLine } from './prompt-line.js';
import type { Prompter } from './prompter.js';
import { readiness } from './readiness.js';
import { CHECK_REPORTER_EVERY_MS } from './reporter.js';
import type { ActivityTracker } from './tracker.js';
import type { Turns } from './turns.js';

// Whoever changed the queue may have been killed before it told the keeper.
const REREAD_EVERY_MS = 30_000;
const RETRY_MS = 2000;

/** Types the prompts that wait on the disk, each after the outcome of the one before. */
export class QueueRunner {
  private readonly store: PromptStore;
  /** The ids that have a place in the line. */
  private readonly inLine = new Set<string>();
  /** Prompts wait that have no place in the line, since something was in their way. */
  private isStalled = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly runtimeId: string,
    private readonly tracker: ActivityTracker,
    private readonly turns: Turns,
    private readonly prompter: Prompter,
    private readonly line: PromptLine,
    private readonly continuer: Continuer,
  ) {
    this.store = turns.records.store;
    const isClear = (): boolean => isBetweenTurns(tracker.activity.state) && turns.open.length === 0;
    let wasClear = false;
    const check = (): void => {
      const isNews = isClear() && (!wasClear || this.isStalled);
      wasClear = isClear();
      if (isNews && !line.hasEnded) this.read();
    };
    // A turn may leave a continuation while its program is not yet at rest.
    turns.on('verdict', () => {
      const { verdict } = turns.latest ?? {};
      if (verdict?.state === 'ended' && verdict.ending.mayGoOn) this.readAfter(0);
    });
    tracker.on('change', check);
    turns.on('look', check);
  }

  /** Gives each waiting prompt a place in the line, so that no prompt which comes later can pass it. */
  read(): void {
    this.isStalled = false;
    this.turns.records.retry();
    let leftMs = 0;
    const problem = problemOf(() => {
      const entries = this.current();
      leftMs = this.continuer.leftMs(entries);
      const due = leftMs > 0 ? [] : dueIn(entries);
      for (const { id } of due) if (!this.inLine.has(id)) void this.serve(id);
      if (due.length === 0) this.tell(this.continuer.problem);
    });
    if (problem !== null) this.tell(problem);
    const everyMs = problem === null && !this.turns.records.isBehind ? REREAD_EVERY_MS : RETRY_MS;
    this.readAfter(Math.min(everyMs, leftMs || Infinity));
    this.line.wake();
  }

  close(): void {
    clearTimeout(this.timer);
  }

  /** Waits until a prompt is over, or needs a person. */
  async outcome(job: Job, id: string): Promise<Reply<'outcome'>> {
    const { tracker, turns } = this;
    for (; ; await this.line.pause(job, CHECK_REPORTER_EVERY_MS)) {
      const isOpen = turns.open.some(({ key }) => key.id === id);
      const entries = isOpen ? [] : this.store.list();
      const isQueued = waitingIn(entries).some((entry) => entry.id === id);
      const { activity } = tracker;
      if (!isOpen && !isQueued)
        return { outcome: 'over', message: null, activity, ending: turns.records.unsavedEnding(id) };
      const obstacle = this.line.interruption(job) ?? this.obstacleOf(id, isQueued, entries);
      if (obstacle) return { message: null, ...obstacle, activity };
    }
  }

  private obstacleOf(id: string, isQueued: boolean, entries: PromptEntry[]): Obstacle | undefined {
    const { state, kind } = this.tracker.activity;
    const isPaused = isQueued && !dueIn(entries).some((entry) => entry.id === id);
    if (isPaused || (state === 'blocked' && (isQueued || kind !== 'draft'))) return { outcome: 'blocked' };
    const message = isQueued ? this.prompter.whyOverBudget() : null;
    if (message !== null) return { outcome: 'blocked', message };
    return isQueued && readiness(this.tracker) === 'silent' ? { outcome: 'silent' } : undefined;
  }

  private readAfter(ms: number): void {
    clearTimeout(this.timer);
    if (!this.line.hasEnded) this.timer = setTimeout(() => this.read(), ms).unref();
  }

  private retryLater(problem: string | null): void {
    this.readAfter(RETRY_MS);
    this.tell(problem);
  }

  /** Through its activity, since the disk may take nothing. */
  private tell(problem: string | null): void {
    if (this.tracker.queueProblem === problem) return;
    this.tracker.queueProblem = problem;
    this.tracker.update();
  }

  /** A place is for the oldest prompt that waits, which need not be the one for which it was taken. */
  private async serve(id: string): Promise<void> {
    const job = endlessJob();
    const { before, letNextIn } = this.line.join();
    this.inLine.add(id);
    try {
      if ((await this.line.awaitPlace(job, before)) || this.isStalled) return;
      const obstacle = await this.prompter.whenReady(job, () => this.typeOldest(), {
        isUrgent: true,
        isWanted: () => this.oldestDue() !== undefined,
      });
      if (obstacle) this.isStalled = true;
    } catch (error) {
      if (!isFailureOfIo(error)) throw error;
      // Nothing was typed, and the prompt still waits. The disk may be full.
      this.retryLater(messageOf(error));
    } finally {
      this.inLine.delete(id);
      letNextIn();
    }
  }

  private oldestDue(): PromptEntry | undefined {
    const entries = this.current();
    const leftMs = this.continuer.leftMs(entries);
    if (leftMs === 0) return this.prompter.whyOverBudget() === null ? dueIn(entries)[0] : undefined;
    this.readAfter(Math.min(leftMs, REREAD_EVERY_MS));
    return undefined;
  }

  private current(): PromptEntry[] {
    const entries = this.store.list();
    return this.continuer.dropIfStale(entries) ? this.store.list() : entries;
  }

  private typeOldest(): void {
    const { store, turns } = this;
    // A subagent still works for the last prompt. Others may go meanwhile, so the queue gives up its place.
    if (turns.open.length > 0) return void (this.isStalled = true);
    turns.records.retry();
    if (turns.records.isBehind) return this.retryLater(turns.records.problem);
    const entry = this.oldestDue();
    if (!entry) return;
    try {
      const queued = store.readQueued(entry);
      if (!queued || !turns.begin(entry, queued.text, 'queue')) this.isStalled = true;
    } catch (error) {
      if (!(error instanceof Refused || error instanceof TenureError)) throw error;
      // It could never be typed, and must not hold up the rest in silence.
      const at = new Date().toISOString();
      const typed = { source: 'queue', text: null, at, tag: '', adapter: null, places: [] } as const;
      if (store.noteTyped(entry, { ...typed, places: [] }))
        settle(
          store,
          this.runtimeId,
          { ...entry, source: 'queue' },
          { at, ending: ending('failed', messageOf(error)) },
        );
    }
    this.tell(null);
  }
}
