import { toPlainLine } from '../../base/text.js';
import type { Launch } from '../judge.js';
import { readRecords } from '../record-store.js';
import { continuationIn, prospectOf } from './continuations.js';
import { judgeLeftover, pausesIn, pausesQueue, waitingIn } from './settling.js';
import type { PromptEntry, PromptStore, Typed } from './store.js';
import type { Ending, Outcome } from './verdict.js';

/* How a task's prompts stand, for anyone but its keeper. Nothing here writes. */

const MOST_PROMPT_CHARACTERS = 200;

export interface LastTurn {
  /** Null if tenure did not give the prompt, as when a person typed it. */
  promptId: string | null;
  /** Its start, as one line. Null if nobody prompted the turn, or the text is not known. */
  prompt: string | null;
  /** Null while the turn is under way. */
  outcome: Outcome | null;
  /** Why it is not `done`. */
  cause: string | null;
  /** ISO 8601. Null while the turn is under way, and until the next launch if nobody saw it end. */
  endedAt: string | null;
}

export interface QueueState {
  waiting: number;
  /** Why it has stopped until `queue resume`; null if it has not. */
  paused: string | null;
  /** Only while `auto-continue` waits to tell the agent to go on: the earliest time for that, in ISO 8601. */
  continuesAt?: string | undefined;
}

export interface UsageLimit {
  /** ISO 8601. Null if the program does not say. */
  resetsAt: string | null;
}

export interface Standing {
  lastTurn: LastTurn | null;
  /** When that turn began; ISO 8601. */
  begunAt: string | null;
  /** The last turn was cut short, and nobody has prompted the agent or resumed its queue since. */
  isCutShort: boolean;
  queue: QueueState;
  /** The one at which the last turn ended, until its reset. */
  usageLimit: UsageLimit | null;
  /** The start of the first prompt that waits. It is read only while no turn has a prompt. */
  next: string | null;
  /** What `queue resume` would lift. */
  unseen: PromptEntry[];
}

export interface Told {
  typed: Typed;
  /** Undefined while the turn is under way. */
  ending: Ending | undefined;
  endedAt: string | null;
}

/** The task's launches, as they were seen before its prompts are read. */
export interface Seen {
  runtimeId: string;
  launches: Launch[];
}

export function excerptOf(text: string): string {
  return toPlainLine(text, MOST_PROMPT_CHARACTERS);
}

/** Undefined if the prompt has been forgotten since it was listed. */
export function tell(store: PromptStore, entry: PromptEntry, seen: Seen): Told | undefined {
  const typed = store.readTyped(entry);
  if (!typed) return undefined;
  // In this order, since a keeper stores the outcome before it records the exit.
  const isLeftOver = entry.state === 'typed' && isOver(store, typed.tag, seen);
  const ended = store.readEnded(entry);
  if (ended) return { typed, ending: ended.ending, endedAt: ended.at };
  return { typed, ending: isLeftOver ? judgeLeftover(store, entry, typed) : undefined, endedAt: null };
}

function isOver(store: PromptStore, tag: string, { runtimeId, launches }: Seen): boolean {
  const launch = launches.find(({ record }) => record.tag === tag);
  if (launch) return launch.state === 'exited' || (launch.state === 'vanished' && launch.keeper === 'gone');
  // It may have begun since the launches were seen.
  const { records, obstacles } = readRecords(store.site, [runtimeId]);
  return obstacles.length === 0 && !records.some((record) => record.tag === tag);
}

export function standingOf(store: PromptStore, seen: Seen, entries = store.list()): Standing {
  const last = entries.length > 0 ? store.last(entries) : undefined;
  const told = new Map(
    entries
      .filter((entry) => entry === last || entry.state === 'typed' || (entry.pauses && !entry.isSeen))
      .map((entry) => [entry, tell(store, entry, seen)]),
  );
  const latest = last && told.get(last);
  const waits = continuationIn(entries);
  // A turn that nobody saw end gets its continuation only from the next launch.
  const foreseen =
    last?.state === 'typed' && latest?.ending
      ? prospectOf(store, entries, last.id, latest.ending).next
      : undefined;
  const continuesAt = ((waits && store.readContinuation(waits)) ?? foreseen?.continuation)?.notBefore;
  const limit = latest?.ending?.limit;
  const wouldPause = ([entry, one]: [PromptEntry, Told | undefined]): boolean =>
    entry.state === 'typed' &&
    !(foreseen && entry === last) &&
    !entry.isSeen &&
    !!one?.ending &&
    pausesQueue(one.ending, one.typed.source, entries);
  const pauses = [...pausesIn(entries), ...[...told].filter(wouldPause).map(([entry]) => entry)];
  const [pause] = pauses;
  const isCutShort = !!latest?.ending?.isCutShort && !last?.isSeen && continuesAt === undefined;
  const [first] = latest?.typed.text ? [] : waitingIn(entries);
  const next = first && store.readQueued(first);
  return {
    next: next ? excerptOf(next.text) : null,
    lastTurn: last && latest ? toLastTurn(last, latest) : null,
    begunAt: latest?.typed.at ?? null,
    isCutShort,
    queue: {
      waiting: waitingIn(entries).length,
      paused: pause ? excerptOf(told.get(pause)?.ending?.cause ?? 'a turn failed') : null,
      ...(continuesAt !== undefined && { continuesAt }),
    },
    usageLimit: limit && (limit.resetsAt === null || Date.parse(limit.resetsAt) > Date.now()) ? limit : null,
    unseen: isCutShort && last ? [...pauses, last] : pauses,
  };
}

function toLastTurn({ id }: PromptEntry, { typed, ending, endedAt }: Told): LastTurn {
  return {
    promptId: typed.source === 'terminal' ? null : id,
    prompt: typed.text && excerptOf(typed.text),
    outcome: ending?.outcome ?? null,
    cause: ending?.cause ? excerptOf(ending.cause) : null,
    endedAt,
  };
}
