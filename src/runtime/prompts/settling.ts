import { adapterCalled } from '../../adapters/adapters.js';
import { conversationIfReadable, transcriptOf } from '../../adapters/conversations.js';
import { toPlainLine } from '../../base/text.js';
import { recordEvent } from '../../catalog/journal.js';
import { prospectOf, queueContinuation } from './continuations.js';
import { describeWait } from './go-on.js';
import type { Ended, PromptEntry, PromptKey, PromptStore, Typed } from './store.js';
import { problemOf, Transcripts } from './transcripts.js';
import { ending, type Ending, judge } from './verdict.js';

const MOST_CAUSE_CHARACTERS = 200;

/** The prompts after which the queue has stopped. */
export function pausesIn(entries: PromptEntry[]): PromptEntry[] {
  return entries.filter(({ pauses, isSeen }) => pauses && !isSeen);
}

/** In the order in which they will be typed. */
export function waitingIn(entries: PromptEntry[]): PromptEntry[] {
  return entries
    .filter(({ state }) => state === 'queued')
    .sort((a, b) => Number(b.isContinuation) - Number(a.isContinuation));
}

/** Those that no pause holds back. A continuation goes on with a turn that has begun, so none holds that. */
export function dueIn(entries: PromptEntry[]): PromptEntry[] {
  const isPaused = pausesIn(entries).length > 0;
  return waitingIn(entries).filter(({ isContinuation }) => isContinuation || !isPaused);
}

/** A queued prompt's successors may be queued only after it has failed, so it pauses even an empty queue. */
export function pausesQueue(
  { outcome, isOverBudget }: Ending,
  source: Typed['source'],
  entries: PromptEntry[],
): boolean {
  // The budget holds it instead, and only until there is room.
  if (outcome === 'interrupted' && isOverBudget) return false;
  return outcome !== 'done' && (source === 'queue' || waitingIn(entries).some((one) => !one.isContinuation));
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
  const { next, refusal } = prospectOf(store, entries, key.id, ended.ending);
  // First, so that whoever sees the outcome also sees what follows.
  if (next) queueContinuation(store, next);
  const isCovered = next !== undefined && next.continuation.of !== key.id;
  const pauses = !isCovered && pausesQueue(ended.ending, key.source, entries);
  store.noteEnded(key, ended, pauses);
  const waiting = waitingIn(entries).filter(({ isContinuation }) => !isContinuation).length;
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
    ...(ended.ending.isOverBudget && { isOverBudget: true }),
    waiting,
    ...(ended.ending.limit && { limit: ended.ending.limit }),
    ...(next && { continuedBy: next.id, continuesAt: next.continuation.notBefore }),
    ...(refusal !== undefined && { notContinued: refusal }),
  };
  const sequel = next
    ? [`it will be told to go on ${describeWait(next.continuation.notBefore, Date.now())}`]
    : [
        refusal,
        waiting > 0 && `${waiting} queued${ended.ending.isOverBudget && !pauses ? '' : ', and paused'}`,
      ];
  const message = [`${outcome}: ${details.cause}`, ...sequel].filter(Boolean).join('; ');
  recordEvent(store.site, { type: 'turn', agent: store.name.busId, runtimeId, message, details });
}

/** The outcome of a prompt whose launch ended while no keeper saw it. Only the transcript is left to tell. */
export function judgeLeftover(store: PromptStore, { hasBegun }: PromptEntry, typed: Typed): Ending {
  const typedAtMs = Date.parse(typed.at);
  const transcripts =
    typed.adapter === null ? null : new Transcripts(adapterCalled(typed.adapter), typedAtMs);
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
