import type { SpawnPlan } from '../keeper/launch.js';
import { settle, settleLeftovers } from '../prompts/settling.js';
import { type Ended, type PromptKey, PromptStore, type Typed } from '../prompts/store.js';
import { problemOf } from '../prompts/transcripts.js';
import type { Ending } from '../prompts/verdict.js';
import type { Turn } from './turn.js';

/** Keeps one launch's turns on the disk. What a full disk does not take is tried again. */
export class TurnRecords {
  readonly store: PromptStore;
  private readonly unsaved = new Map<Turn, Ended>();
  private hasLeftovers = true;

  constructor(private readonly plan: SpawnPlan) {
    this.store = new PromptStore(plan.site, { busId: plan.claim.agent, task: plan.claim.task });
    this.retry();
  }

  get isBehind(): boolean {
    return this.hasLeftovers || this.unsaved.size > 0;
  }

  unsavedEnding(id: string): Ending | undefined {
    return [...this.unsaved].find(([{ key }]) => key.id === id)?.[1].ending;
  }

  /** Throws if it cannot be recorded. False if it has been taken out of the queue. */
  begin(key: PromptKey, typed: Typed): boolean {
    // Else this one would be taken for a leftover.
    if (this.hasLeftovers) this.settleLeftovers();
    return this.store.noteTyped(key, typed);
  }

  end(turn: Turn, ending: Ending): void {
    this.unsaved.set(turn, { at: new Date().toISOString(), ending });
    this.retry();
  }

  retry(): void {
    problemOf(() => {
      if (this.hasLeftovers) this.settleLeftovers();
      for (const [turn, ended] of this.unsaved) {
        const { key, typed, withheld } = turn;
        if (typed.source === 'queue' && withheld?.mayRepeat)
          this.store.enqueue(key, { text: typed.text ?? '', at: typed.at });
        else settle(this.store, this.plan.runtimeId, { ...key, source: typed.source }, ended);
        this.unsaved.delete(turn);
      }
    });
  }

  private settleLeftovers(): void {
    settleLeftovers(this.store, this.plan.runtimeId);
    this.hasLeftovers = false;
  }
}
