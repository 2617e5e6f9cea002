import { bestEffort } from '../../base/errors.js';
import type { SpawnPlan } from '../keeper/launch.js';
import { continuationIn, dropContinuation } from '../prompts/continuations.js';
import { settle, settleLeftovers } from '../prompts/settling.js';
import { type Ended, type PromptKey, PromptStore, type Typed } from '../prompts/store.js';
import { problemOf } from '../prompts/transcripts.js';
import type { Ending } from '../prompts/verdict.js';
import type { Turn } from './turn.js';

/** Without `ended`, the prompt was not submitted, and its record is to be undone. */
interface Change {
  key: PromptKey;
  typed: Typed;
  ended?: Ended;
}

/** Keeps one launch's turns on the disk. What a full disk does not take is tried again. */
export class TurnRecords {
  readonly store: PromptStore;
  /** Why the last try left it behind. */
  problem: string | null = null;
  private readonly unsaved = new Map<string, Change>();
  private hasLeftovers = true;

  constructor(private readonly plan: SpawnPlan) {
    this.store = new PromptStore(plan.site, { busId: plan.claim.agent, task: plan.claim.task });
    this.retry();
  }

  get isBehind(): boolean {
    return this.hasLeftovers || this.unsaved.size > 0;
  }

  unsavedEnding(id: string): Ending | undefined {
    return this.unsaved.get(id)?.ended?.ending;
  }

  /** Throws if it cannot be recorded. False if it has been taken out of the queue. */
  begin(key: PromptKey, typed: Typed): boolean {
    // Else this one would be taken for a leftover.
    if (this.hasLeftovers) this.settleLeftovers();
    if (typed.source === 'prompt' || (typed.source === 'terminal' && typed.text !== null))
      dropContinuation(this.store, this.plan.runtimeId, 'it was given another prompt', true);
    try {
      return this.store.noteTyped(key, typed);
    } catch (error) {
      this.save({ key, typed });
      throw error;
    }
  }

  /** The continuation that waits. Throws if that cannot be told. */
  continuation(): PromptKey | undefined {
    return continuationIn(this.store.list());
  }

  /** So that it is not continued, even if this keeper does not live to see it end. */
  callOff(turn: Turn): void {
    turn.isCalledOff = true;
    bestEffort(() => this.store.noteCalledOff(turn.key));
  }

  noteBegun({ key }: Turn): void {
    // Without it, a turn that is cut short is unknown instead.
    bestEffort(() => this.store.noteBegun(key));
  }

  end({ key, typed, withheld, isCalledOff }: Turn, judged: Ending): void {
    const ending = isCalledOff ? { ...judged, mayGoOn: undefined } : judged;
    const goesBack = typed.source === 'queue' && withheld?.mayRepeat;
    this.save({ key, typed, ...(!goesBack && { ended: { at: new Date().toISOString(), ending } }) });
  }

  retry(): void {
    this.problem = problemOf(() => {
      if (this.hasLeftovers) this.settleLeftovers();
      for (const { key, typed, ended } of this.unsaved.values()) {
        if (ended) settle(this.store, this.plan.runtimeId, { ...key, source: typed.source }, ended);
        else this.store.takeBack(key, typed);
        this.unsaved.delete(key.id);
      }
    });
  }

  private save(change: Change): void {
    this.unsaved.set(change.key.id, change);
    this.retry();
  }

  private settleLeftovers(): void {
    settleLeftovers(this.store, this.plan.runtimeId);
    this.hasLeftovers = false;
  }
}
