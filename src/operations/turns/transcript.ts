import { isDeepStrictEqual } from 'node:util';
import { requireAbility } from '../../adapters/abilities.js';
import { adapterCalled } from '../../adapters/adapters.js';
import type { Conversation } from '../../adapters/conversation.js';
import {
  readConversation,
  type TaskName,
  tasksWithConversation,
  withLatestPart,
} from '../../adapters/conversations.js';
import { HistoryReader } from '../../adapters/history.js';
import { wholeTranscript } from '../../adapters/kept-transcript.js';
import { listAdapters } from '../../adapters/names.js';
import { runsOneShotCall } from '../../adapters/one-shot.js';
import { recogniseTask } from '../../adapters/recognise.js';
import type { TranscriptItem, TranscriptRole } from '../../adapters/transcript-item.js';
import { type RecordedTurn, TurnLog } from '../../adapters/turn-log.js';
import { TenureError } from '../../base/errors.js';
import { pollUntil } from '../../base/follow.js';
import { pacer } from '../../base/pacer.js';
import type { OnNode } from '../../base/result.js';
import { throwIfAborted } from '../../base/time.js';
import { formatSize } from '../../base/units.js';
import { Declarations } from '../../catalog/declarations.js';
import { departureTimes } from '../../catalog/departures.js';
import type { Site } from '../../catalog/paths.js';
import { commandFor, openSite } from '../../catalog/site.js';
import { discover } from '../../runtime/observe/discover.js';
import { lookUpAgent, lookUpTask, requireAgent, severalTasks } from '../../runtime/observe/lookup.js';
import { COMPACT_TASK_NAME } from '../../spec/defaults.js';
import type { AgentId } from '../../spec/place.js';
import { TASK } from '../table/common-fields.js';
import { listener, toggle } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';

const MOST_RESULT_BYTES = 64 * 2 ** 20;

export interface TranscriptEntry {
  /** `tool` is a call that the model made, and `note` a notice from the program. Later releases may add roles. */
  role: TranscriptRole;
  text: string;
  /** ISO 8601. */
  at: string | null;
}

export interface Transcript extends OnNode {
  status: 'ok';
  busId: string;
  /** Null, like `path`, while there is no conversation. */
  conversationId: string | null;
  /** The program's own file, the latest if it has several, or the one that tenure kept if that is gone. */
  path: string | null;
  /** With `last`, only that answer. */
  entries: TranscriptEntry[];
  /** Only with `last`. */
  answer?: string;
  /** Only with `last`. False if a later turn has failed, or is under way. */
  isOfLastTurn?: boolean;
}

interface Subject extends TaskName {
  site: Site;
  /** It is to run, or has a predecessor, so a conversation that has been ended is another agent's, or given up. */
  isActive: boolean;
}

function findSubject(declarations: Declarations, name: string): Subject {
  const named = lookUpAgent(declarations, name)
    ? undefined
    : (lookUpTask(declarations, name) ?? taskOfSeat(declarations, name));
  const { busId, host } = named ?? requireAgent(declarations, name);
  const site = { ...declarations.site, host };
  const agent = declarations.byBusId.get(busId)?.[0]?.agent;
  const declared =
    agent?.tasks
      .filter((task) => task.kind === 'pty' && recogniseTask(task)?.isAdapted)
      .map((task) => task.name) ?? [];
  const known = declared.length > 0 ? declared : tasksWithConversation(site, busId);
  const candidates = named
    ? known.filter((task) => task === named.task)
    : known.includes(COMPACT_TASK_NAME)
      ? [COMPACT_TASK_NAME]
      : known;
  const [task] = candidates;
  if (candidates.length > 1)
    throw severalTasks(
      name,
      candidates.map((one) => `${busId}.${one}`),
    );
  const isActive =
    !!agent && (agent.desiredState !== 'retired' || departureTimes(site.catalog, agent).length > 0);
  const own = agent?.tasks.find((one) => one.name === task);
  const call = own && recogniseTask(own);
  if (call?.isAdapted) requireAbility(call.adapter, 'transcript');
  if (own && runsOneShotCall(own) && !readConversation(site, { busId, task: own.name }))
    throw new TenureError(
      'not-found',
      `${name} runs a one-shot call, whose conversation tenure does not follow. For its output: ${commandFor(site, 'logs', name)}`,
    );
  if (task !== undefined) return { site, busId, task, isActive };
  throw new TenureError(
    'not-found',
    `${name} has no conversation: only ${listAdapters('and')} have one. For its output: ${commandFor(site, 'logs', name)}`,
  );
}

/** After an unpublish, only the seat still tells the agent's name from the task's. */
function taskOfSeat(declarations: Declarations, name: string): (AgentId & { task: string }) | undefined {
  const at = name.lastIndexOf('.');
  const agent = at > 0 ? lookUpAgent(declarations, name.slice(0, at)) : undefined;
  return agent && { ...agent, task: name.slice(at + 1) };
}

function currentConversation(subject: Subject): Conversation | undefined {
  const conversation = readConversation(subject.site, subject);
  if (conversation && !subject.isActive) requireAbility(adapterCalled(conversation.adapter), 'transcript');
  return conversation?.hasEnded && subject.isActive ? undefined : conversation;
}

/** Undefined while nothing has been said. */
function locate(subject: Subject, conversation: Conversation, mayComeYet: boolean): string | undefined {
  const path = wholeTranscript(subject.site, subject, conversation);
  if (path !== undefined || !conversation.isPrompted) return path;
  if (conversation.transcript !== null)
    throw new TenureError('not-found', `The transcript ${conversation.transcript} is gone.`);
  if (mayComeYet) return undefined;
  throw new TenureError(
    'unknown-transcript',
    `No transcript of ${conversation.id} was found under ${conversation.home}.`,
  );
}

/** The answer of the latest turn that ended well. What a turn says before its subagents report is none. */
function lastAnswer(items: Iterable<TranscriptItem>): { entry?: TranscriptEntry; isLatest: boolean } {
  const log = new TurnLog();
  const isAnswered = ({ end, hasFinished, error, helpers }: RecordedTurn): boolean =>
    (end === 'done' || (end === 'left' && hasFinished)) && error === null && helpers.length === 0;
  const found: ReturnType<typeof lastAnswer> = { isLatest: false };
  for (const item of items) {
    log.add(item);
    for (const turn of log.turns.filter(({ isCommand }) => !isCommand)) {
      const text = isAnswered(turn) ? turn.answer : null;
      found.isLatest = text !== null;
      if (text !== null) found.entry = { role: 'assistant', text, at: item.at };
    }
    log.turns = log.turns.filter(({ end }) => end === null);
  }
  return found;
}

/** A result is held whole, and several times over on its way out as JSON. */
function collectInto(entries: TranscriptEntry[], { site, busId }: Subject): (entry: TranscriptEntry) => void {
  let bytes = 0;
  return (entry) => {
    entries.push(entry);
    if ((bytes += Buffer.byteLength(entry.text)) <= MOST_RESULT_BYTES) return;
    throw new TenureError(
      'too-large',
      `The conversation of ${busId} has more than ${formatSize(MOST_RESULT_BYTES)} of text, which one result cannot hold. To print it as it is read: ${commandFor(site, 'transcript', busId)}`,
    );
  };
}

export default defineOperation({
  summary: "Print an agent's conversation",
  effect: 'reads',
  onCluster: { nodeOf: 'id' },
  input: { id: TASK, last: toggle('Print only the last answer') },
  events: {
    follow: listener<[entry: TranscriptEntry]>(
      'Gets each entry, old and new, until the signal aborts; the result then has none',
    ),
    onEntry: listener<[entry: TranscriptEntry]>(
      'Gets each entry as it is read, and is waited for; the result then has none',
    ),
    onCaughtUp: listener<[]>('With follow: told once the old entries have been given'),
  },

  /** An agent's current conversation, or its last one once it is unpublished. */
  async run({ id, last }, { site, signal, events: { follow, onEntry, onCaughtUp } }): Promise<Transcript> {
    if (last && follow) throw new TenureError('usage', 'Give either --last or --follow.');
    const subject = findSubject(await discover(openSite(site)), id);
    let recorded = currentConversation(subject);
    let conversation = recorded && withLatestPart(recorded);
    let path: string | undefined;
    let isOfLastTurn = false;
    const reader = new HistoryReader();
    const entries: TranscriptEntry[] = [];
    const give = follow ?? onEntry ?? collectInto(entries, subject);
    const pace = pacer();
    const readNew = async (): Promise<void> => {
      const found = conversation && locate(subject, conversation, follow !== undefined);
      if (!conversation || found === undefined) return;
      const items = reader.newItems(conversation, (path = found));
      if (last) {
        const { entry, isLatest } = lastAnswer(items);
        isOfLastTurn = isLatest;
        if (entry) entries.push(entry);
      } else
        for (const item of items) {
          if ('text' in item) await give({ role: item.role, text: item.text, at: item.at });
          await pace();
          if (follow && signal.aborted) return;
          throwIfAborted(signal);
        }
    };

    await readNew();
    if (last && !entries[0])
      throw new TenureError(
        'not-found',
        `No turn of ${subject.busId} has ended with an answer in this conversation.`,
      );
    if (follow) {
      onCaughtUp?.();
      await pollUntil(signal, async () => {
        // The last lines of a conversation come before the first of the next.
        await readNew();
        const now = currentConversation(subject);
        if (!isDeepStrictEqual(now, recorded)) conversation = now && withLatestPart(now);
        recorded = now;
      });
    }
    return {
      status: 'ok',
      busId: subject.busId,
      conversationId: conversation?.id ?? null,
      path: path ?? null,
      entries,
      ...(last && { answer: entries[0]?.text, isOfLastTurn }),
    };
  },
});
