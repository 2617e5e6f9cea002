import { ADAPTERS } from '../../adapters/adapters.js';
import { conversationIfReadable, transcriptOf } from '../../adapters/conversations.js';
import { toPlainLine } from '../../base/text.js';
import { recordEvent } from '../../catalog/journal.js';
import type { Ended, PromptEntry, PromptKey, PromptStore, Typed } from './store.js';
import { problemOf, Transcripts } from './transcripts.js';
import { ending, type Ending, judge } from './verdict.js';

const MOST_CAUSE_CHARACTERS = 200;

/** The prompts after which the queue has stopped. */
export function pausesIn(entries: PromptEntry[]): PromptEntry[] {
  return entries.filter(({ pauses, isSeen }) => pauses && !isSeen);
}

export function waitingIn(entries: PromptEntry[]): PromptEntry[] {
  return entries.filter(({ state }) => state === 'queued');
}

/** A queued prompt's successors may be queued only after it has failed, so it pauses even an empty queue. */
export function pausesQueue({ outcome }: Ending, source: Typed['source'], entries: PromptEntry[]): boolean {
  return outcome !== 'done' && (source === 'queue' || waitingIn(entries).length > 0);
}

/** Stores an outcome, with what follows from it for the queue. */
export function settle(
  store: PromptStore,
  runtimeId: string,
  key: PromptKey & Pick<Typed, 'source'>,
  ended: Ended,
): void {
  const entries = store.list();
  const { outcome, cause, isCutShort } = ended.ending;
  const pauses = pausesQueue(ended.ending, key.source, entries);
  store.noteEnded(key, ended, pauses);
  const waiting = waitingIn(entries).length;
  if (outcome === 'done' && waiting === 0) store.noteSeen(pausesIn(entries));
  store.prune(entries);
  // A good end is an event of its activity.
  if (outcome === 'done') return;
  const promptId = key.source === 'terminal' ? null : key.id;
  const details = {
    promptId,
    outcome,
    cause: toPlainLine(cause ?? '', MOST_CAUSE_CHARACTERS),
    isCutShort,
    waiting,
  };
  const message = `${outcome}: ${details.cause}${waiting > 0 ? `; ${waiting} queued, and paused` : ''}`;
  recordEvent(store.site, { type: 'turn', agent: store.name.busId, runtimeId, message, details });
}

/** The outcome of a prompt whose launch ended while no keeper saw it. Only the transcript is left to tell. */
export function judgeLeftover(store: PromptStore, { hasBegun }: PromptEntry, typed: Typed): Ending {
  const typedAtMs = Date.parse(typed.at);
  const transcripts = typed.adapter && new Transcripts(ADAPTERS[typed.adapter], typedAtMs);
  const offsets = new Map(typed.places.map(({ path, offset }) => [path, offset]));
  const paths = new Set(offsets.keys());
  const problem = problemOf(() => {
    const conversation = transcripts ? conversationIfReadable(store.site, store.name) : undefined;
    const path = conversation && transcriptOf(conversation);
    if (path !== undefined) paths.add(path);
  });
  transcripts?.read([...paths], offsets);
  const verdict = judge({
    text: typed.source === 'terminal' ? null : typed.text,
    typedAtMs,
    othersTypedAtMs: typedAtMs,
    withheld: null,
    transcript: transcripts && { turns: transcripts.turns, problem: problem ?? transcripts.problem },
    reports: { hasWorked: hasBegun || typed.source === 'terminal', ending: null, restedMs: null, parts: [] },
    screen: {
      wasInterrupted: false,
      isBoxEmpty: false,
      wasErased: false,
      hasShownMenu: false,
      complaint: null,
    },
    exit: 'its keeper or its machine went down',
  });
  if (verdict.state !== 'ended') throw new Error('a prompt whose program has ended got no outcome');
  return verdict.ending;
}

/** For a new launch, before its program can add to the transcript. */
export function settleLeftovers(store: PromptStore, runtimeId: string): void {
  for (const entry of store.list()) {
    if (entry.state !== 'typed') continue;
    let typed: Typed | undefined;
    const problem = problemOf(() => (typed = store.readTyped(entry)));
    const end = typed ? judgeLeftover(store, entry, typed) : ending('unknown', problem, { isCutShort: true });
    const ended = { at: new Date().toISOString(), ending: end };
    settle(store, runtimeId, { ...entry, source: typed?.source ?? 'queue' }, ended);
  }
}
