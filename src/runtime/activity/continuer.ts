import type { Conversation } from '../../adapters/conversation.js';
import type { SpawnPlan } from '../keeper/launch.js';
import { continuationIn, dropContinuation } from '../prompts/continuations.js';
import { claimSlot, SLOT_MS } from '../prompts/slots.js';
import type { Continuation, PromptEntry, PromptStore } from '../prompts/store.js';
import { problemOf } from '../prompts/transcripts.js';
import { readRules } from '../rules.js';
import type { ConversationTracker } from './conversation-tracker.js';
import { endlessJob } from './prompt-line.js';
import type { ActivityTracker } from './tracker.js';
import type { Turns } from './turns.js';
import type { Typist } from './typist.js';

const ASK_AGAIN_MS = 1000;
// The program takes its notice off the screen just before it begins its own turn.
const OWN_TURN_BEGINS_MS = 5000;
// A program notes which conversation it has open a moment after it is ready.
const CONVERSATION_SHOWS_MS = 5000;
// A person's prompt makes it stale, but is known only once the transcript shows it.
const PROMPT_IS_RECORDED_MS = 2000;
const MENU_TAKES_KEYS_MS = 750;
const UNKNOWN_CONVERSATION = 'tenure cannot tell which conversation it has open';

/** What this launch knows of the continuation that waits. Its times are on the clock of `performance.now()`. */
interface Wait {
  id: string;
  continuation: Continuation;
  seenAtMs: number;
  ownWaitSeenAtMs: number;
  slotAtMs: number;
  hasClosedMenu: boolean;
}

/** Says when the continuation that waits may be typed, and drops it once it no longer fits. */
export class Continuer {
  private readonly store: PromptStore;
  private wait: Wait | undefined;
  private declinedDialogId: string | undefined;

  constructor(
    private readonly plan: SpawnPlan,
    private readonly tracker: ActivityTracker,
    turns: Turns,
    private readonly typist: Typist,
    private readonly conversations: ConversationTracker | undefined,
  ) {
    this.store = turns.records.store;
    turns.on('look', () => this.closeLimitMenu());
    turns.on('look', () => turns.open.length > 0 && this.stopAtLimit());
  }

  /** Gives whether it has dropped it. */
  dropIfStale(entries: PromptEntry[]): boolean {
    const continuation = this.track(entries)?.continuation;
    if (!continuation) return false;
    const { site, claim, runtimeId } = this.plan;
    const { readyAtMs = Infinity } = this.tracker;
    const open = this.conversations?.check();
    const isElsewhere = open
      ? !isSame(open, continuation)
      : !claim.adapter?.resumed && performance.now() - readyAtMs > CONVERSATION_SHOWS_MS;
    const isWritten = readRules(site, claim.agent).autoContinue?.on.includes(continuation.reason);
    if (isWritten && !isElsewhere) return false;
    const cause = isWritten ? 'it is in another conversation' : 'its spec no longer asks for that';
    dropContinuation(this.store, runtimeId, cause, !isWritten);
    return true;
  }

  /** How long until it is worth asking again; 0 if it may be typed now, or none waits. */
  leftMs(entries: PromptEntry[]): number {
    const wait = this.track(entries);
    if (!wait) return 0;
    const { at, notBefore, reason } = wait.continuation;
    const nowMs = performance.now();
    // A clock that is set back must not make the wait longer.
    const waitsMs = Math.min(
      Date.parse(notBefore) - Date.now(),
      Date.parse(notBefore) - Date.parse(at) - (nowMs - wait.seenAtMs),
    );
    // A new launch soon shows whether it has the same conversation.
    const isNew = nowMs - (this.tracker.readyAtMs ?? -Infinity) < 2 * CONVERSATION_SHOWS_MS;
    if (waitsMs > 0) return isNew ? Math.min(waitsMs, ASK_AGAIN_MS) : waitsMs;
    const open = this.conversations?.check();
    if (!open || nowMs - this.tracker.keyboard.lastKeyAtMs < PROMPT_IS_RECORDED_MS) return ASK_AGAIN_MS;
    if (this.atLimit() === 'goes-on') wait.ownWaitSeenAtMs = nowMs;
    if (nowMs - wait.ownWaitSeenAtMs < OWN_TURN_BEGINS_MS) return ASK_AGAIN_MS;
    if (reason !== 'limit') return 0;
    // A slot that has been missed is another's by now. Behind a dialog or a draft, none is worth taking.
    if (nowMs > wait.slotAtMs + SLOT_MS) {
      if (this.tracker.activity.state === 'blocked') return ASK_AGAIN_MS;
      const slotMs = claimSlot(this.plan.site, `${open.adapter} ${open.home}`, Date.now());
      wait.slotAtMs = nowMs + slotMs - Date.now();
    }
    return Math.max(0, wait.slotAtMs - nowMs);
  }

  /** Why one waits, where only a person can help. */
  get problem(): string | null {
    const { readyAtMs = Infinity } = this.tracker;
    const isLate = this.wait && performance.now() - readyAtMs > CONVERSATION_SHOWS_MS;
    return isLate && !this.conversations?.check() ? UNKNOWN_CONVERSATION : null;
  }

  /** For a person's key that interrupts. In the program's menu, it only closes that. Gives whether one waited. */
  noteInterruption(): boolean {
    if (!this.wait || this.atLimit() === 'asks') return false;
    problemOf(() => dropContinuation(this.store, this.plan.runtimeId, 'someone interrupted it', true));
    return true;
  }

  private track(entries: PromptEntry[]): Wait | undefined {
    const entry = continuationIn(entries);
    if (entry?.id === this.wait?.id) return this.wait;
    const continuation = entry && this.store.readContinuation(entry);
    const fresh = { seenAtMs: performance.now(), ownWaitSeenAtMs: -Infinity, slotAtMs: -Infinity };
    return (this.wait = continuation && { id: entry.id, continuation, ...fresh, hasClosedMenu: false });
  }

  private atLimit(): 'goes-on' | 'asks' | undefined {
    return this.tracker.adapter?.screen.atLimit(this.tracker.view());
  }

  /** A program may ask what to do at a limit before it ends its turn. It records the limit only once it is told to stop. */
  private stopAtLimit(): void {
    const { plan, tracker } = this;
    const { id, sinceMs = Infinity, shown } = tracker.dialogs.known ?? {};
    const keys = shown?.options.find(({ effect }) => effect === 'deny')?.keys;
    const isOurs = (): boolean => tracker.dialogs.known?.id === id && this.atLimit() === 'asks';
    if (!keys || id === this.declinedDialogId || performance.now() - sinceMs < MENU_TAKES_KEYS_MS) return;
    if (!isOurs()) return;
    this.declinedDialogId = id;
    if (!readRules(plan.site, plan.claim.agent).autoContinue?.on.includes('limit')) return;
    this.pressIf(isOurs, keys);
  }

  /** The spec has answered what that menu asks. It is left to a person who has pressed a key since. */
  private closeLimitMenu(): void {
    const { wait, tracker } = this;
    if (wait?.continuation.reason !== 'limit' || wait.hasClosedMenu) return;
    const isOurs = (): boolean => tracker.keyboard.lastKeyAtMs < wait.seenAtMs && this.atLimit() === 'asks';
    if (performance.now() - wait.seenAtMs < MENU_TAKES_KEYS_MS || !isOurs()) return;
    wait.hasClosedMenu = true;
    this.pressIf(isOurs, ['escape']);
  }

  /** If the keys are refused, the menu stays, and the agent shows as blocked. */
  private pressIf(isStillUp: () => boolean, keys: string[]): void {
    const { typist } = this;
    typist.alone(endlessJob(), async () => isStillUp() && typist.press(...keys)).catch(() => undefined);
  }
}

function isSame({ id, formerIds = [] }: Conversation, { conversation }: Continuation): boolean {
  return id === conversation || formerIds.includes(conversation);
}
