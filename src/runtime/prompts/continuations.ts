import { conversationIfReadable } from '../../adapters/conversations.js';
import { recordEvent } from '../../catalog/journal.js';
import { budgetStanding } from '../budget/standing.js';
import { readRules } from '../rules.js';
import { decide, promptFor } from './go-on.js';
import {
  type Continuation,
  continuationId,
  type PromptEntry,
  type PromptKey,
  type PromptStore,
} from './store.js';
import { problemOf } from './transcripts.js';
import type { Ending } from './verdict.js';

/* A continuation is a queued prompt that tells an agent to go on with a turn. At most one waits for each task. */

export interface Prospect {
  /** The one that is to be queued, or already has been. */
  next?: { id: string; continuation: Continuation; lostPrompt?: string | null | undefined };
  /** Why there is none, where the spec leads one to expect it. */
  refusal?: string;
}

export function continuationIn(entries: PromptEntry[]): PromptEntry | undefined {
  return entries.find(({ state, isContinuation }) => isContinuation && state === 'queued');
}

/** What follows from a turn's ending. It only reads. */
export function prospectOf(store: PromptStore, entries: PromptEntry[], id: string, ending: Ending): Prospect {
  const entry = entries.find((one) => one.id === id);
  if (!ending.mayGoOn || !entry) return {};
  let prospect: Prospect = {};
  const problem = problemOf(() => (prospect = look(store, entries, entry, ending)));
  return problem === null ? prospect : { refusal: `auto-continue cannot tell whether to go on: ${problem}` };
}

function look(store: PromptStore, entries: PromptEntry[], entry: PromptEntry, ending: Ending): Prospect {
  const id = continuationId(entry.id);
  // A turn that background work has woken may fail while an earlier one waits to go on.
  const known = entries.find((one) => one.id === id) ?? continuationIn(entries);
  if (known) {
    const continuation = known.state === 'removed' ? undefined : store.readContinuation(known);
    return continuation ? { next: { id: known.id, continuation } } : {};
  }
  const { site, name } = store;
  const rules = readRules(site, name.busId);
  const { autoContinue: policy } = rules;
  // A turn that waits for a subagent may end after a later prompt has taken its place.
  if (!policy || store.last(entries)?.id !== entry.id) return {};
  const decision = decide({
    policy,
    ending,
    attemptsMade: store.readContinuation(entry)?.attempt ?? 0,
    isCalledOff: entry.isCalledOff || entry.isSeen,
    isOverBudget: !!ending.isOverBudget || !!budgetStanding(site, name.busId, rules)?.isOver,
    nowMs: Date.now(),
  });
  if (!decision) return {};
  if (decision === 'used-up') return { refusal: 'auto-continue has used up its attempts' };
  const conversation = conversationIfReadable(site, name);
  if (!conversation || conversation.hasEnded) return { refusal: 'its conversation cannot be resumed' };
  const { reason, attempt, notBeforeMs } = decision;
  const [at, notBefore] = [new Date().toISOString(), new Date(notBeforeMs).toISOString()];
  return {
    next: {
      id,
      continuation: { of: entry.id, reason, attempt, at, notBefore, conversation: conversation.id },
      lostPrompt: ending.isPromptLost ? store.readTyped(entry)?.text : undefined,
    },
  };
}

/** It is safe to repeat. */
export function queueContinuation(
  store: PromptStore,
  { id, continuation, lostPrompt }: NonNullable<Prospect['next']>,
): void {
  const entries = store.list();
  if (entries.some((entry) => entry.id === id)) return;
  // By the turn that it continues, so that a second try writes the same files.
  const key = { id, number: (entries.find((entry) => entry.id === continuation.of)?.number ?? 0) + 1 };
  store.noteContinues(key, continuation);
  store.enqueue(key, { text: promptFor(continuation.reason, lostPrompt), at: continuation.at });
}

/** Takes the one that waits out of the queue, which is then as it would have been without it. Gives its id. */
export function dropContinuation(
  store: PromptStore,
  runtimeId: string,
  cause: string,
  isAsked: boolean,
): string | undefined {
  const entries = store.list();
  const entry = continuationIn(entries);
  if (!entry || !store.remove(entry)) return undefined;
  const waiting = entries.filter((one) => one.state === 'queued' && one !== entry).length;
  const isPaused = store.list().some(({ pauses, isSeen }) => pauses && !isSeen);
  recordEvent(store.site, {
    type: 'discontinue',
    agent: store.name.busId,
    runtimeId,
    message: `it will not be told to go on: ${cause}${waiting > 0 && isPaused ? `; ${waiting} queued, and paused` : ''}`,
    details: { promptId: entry.id, cause, isAsked, waiting: isPaused ? waiting : 0 },
  });
  return entry.id;
}

/** For when someone ends a task's work on purpose. The turns under way will not be continued, however they end. */
export function callOffTurns(store: PromptStore): void {
  for (const entry of store.list()) if (entry.state === 'typed') store.noteCalledOff(entry);
}

/** The id of the prompt that goes on with this one's turn, if there is one. */
export function successorOf(entries: PromptEntry[], { id }: Pick<PromptKey, 'id'>): string | undefined {
  const next = continuationId(id);
  return entries.some((entry) => entry.id === next && entry.state !== 'removed') ? next : undefined;
}
