import { type ErrorCode, TenureError } from '../../base/errors.js';
import type { OnNode } from '../../base/result.js';
import { sleep } from '../../base/time.js';
import { formatDuration } from '../../base/units.js';
import { commandFor } from '../../catalog/site.js';
import { type Activity, unknownActivity } from '../../runtime/activity/activity.js';
import type { Reply } from '../../runtime/keeper/protocol.js';
import { type TaskAddress, type TerminalAddress, withTerminal } from '../../runtime/link.js';
import { prospectOf, successorOf } from '../../runtime/prompts/continuations.js';
import { standingOf, tell } from '../../runtime/prompts/standing.js';
import {
  continuationId,
  MOST_KEPT,
  type PromptEntry,
  type PromptStore,
} from '../../runtime/prompts/store.js';
import type { Ending, Outcome } from '../../runtime/prompts/verdict.js';
import type { Deadline } from './deadline.js';
import { awaitNextLaunch, isNotRunning } from './launches.js';
import { openPrompts, seeLaunches } from './records.js';

const CHECK_EVERY_MS = 150;

export interface TurnFields extends OnNode {
  busId: string;
  runtimeId: string;
  /** For `wait --prompt`. Null if it has no record, as when nothing was typed. */
  promptId: string | null;
  /** Whether the text reached the program. If it did not, the call can be repeated. */
  typed: boolean;
  activity: Activity;
}

export interface TurnDone extends TurnFields {
  status: 'done';
  /** `unknown` with `answerError`. */
  outcome: 'done' | 'unknown';
  /** All that the turn finally said. Null for a program whose transcript tenure cannot read, for a command, and with `answerError`. */
  answer: string | null;
  /** The program reported a good end, but its transcript does not show it. */
  answerError: { code: ErrorCode; message: string } | null;
}

export interface TurnStopped extends TurnFields {
  /** `blocked`: it needs a person. `failed`: the prompt is over, and not known to have ended well. */
  status: 'blocked' | 'failed';
  /** Null while it is `blocked`. */
  outcome: Outcome | 'removed' | null;
  message: string;
  /** Only if `auto-continue` goes on with the turn: the id of that prompt, for `wait --prompt`. */
  continuedBy?: string;
}

/** The result for a prompt that is over. */
export function toResult(address: TaskAddress, fields: TurnFields, ending: Ending): TurnDone | TurnStopped {
  const result = resultOf(fields, ending);
  const { promptId: id, runtimeId } = fields;
  if (result.status === 'done' || !ending.mayGoOn || id === null) return result;
  const store = openPrompts(address);
  const entries = store.list();
  const isLeftOver = entries.some((entry) => entry.id === id && entry.state === 'typed');
  const continuedBy = isLeftOver
    ? prospectOf(store, entries, id, ending).next?.id
    : successorOf(entries, { id });
  if (continuedBy === undefined) return result;
  const advice = commandFor(address.site, 'wait', runtimeId, '--prompt', continuedBy);
  const message = `${result.message.replace(/\.?$/, '.')} It is told to go on. To follow that: ${advice}`;
  return { ...result, message, continuedBy };
}

function resultOf(
  fields: TurnFields,
  { outcome, answer, cause, isUnrecorded }: Ending,
): TurnDone | TurnStopped {
  if (outcome === 'done') return { status: 'done', ...fields, outcome, answer, answerError: null };
  if (!isUnrecorded)
    return { status: 'failed', ...fields, outcome, message: `${fields.runtimeId}: ${cause}` };
  const answerError = { code: 'unknown-transcript', message: `${cause}`.replace(/\.?$/, '.') } as const;
  return { status: 'done', ...fields, outcome: 'unknown', answer: null, answerError };
}

export function toBlocked(
  address: TerminalAddress,
  fields: TurnFields,
  cause: string | null,
  fate: string,
): TurnStopped {
  const { activity } = fields;
  const need = cause ?? activity.message ?? `a ${activity.kind ?? 'dialog'} is open`;
  const message = `${address.runtimeId} needs a person: ${need}. ${fate}. ${adviceOn(address, activity)}`;
  return { status: 'blocked', ...fields, outcome: null, message };
}

export function adviceOn({ site, runtimeId }: TerminalAddress, { dialog }: Activity): string {
  const [first] = dialog?.options ?? [];
  if (!dialog || !first) return `To see it: ${commandFor(site, 'attach', runtimeId)}`;
  const choice = first.effect === 'text' ? ['--text', 'TEXT'] : ['--option', '1'];
  const words = dialog.options.some(({ effect }) => effect === 'allow') ? ['allow'] : choice;
  return `To answer: ${commandFor(site, 'answer', runtimeId, ...words, '--dialog', dialog.id)}`;
}

export function noActivity(
  { site, runtimeId }: TerminalAddress,
  cause: string | null,
  fate: string,
): TenureError {
  // Its terminal may be a shell's by now, so typing all the same is no advice.
  const message =
    cause === null
      ? `${runtimeId} reports no state, so tenure cannot tell when it is safe to type. ${fate}. Check its screen with peek; to type all the same: ${commandFor(site, 'send', runtimeId, 'TEXT', '--key', 'enter')}`
      : `${runtimeId} has no state: ${cause}. ${fate}. To see it: ${commandFor(site, 'attach', runtimeId)}`;
  return new TenureError('no-activity', message);
}

export function findPrompt(
  store: PromptStore,
  { runtimeId }: TerminalAddress,
  promptId: string,
): PromptEntry {
  const entry = store.list().find(({ id }) => id === promptId);
  if (entry) return entry;
  throw new TenureError(
    'not-found',
    `${runtimeId} has no prompt ${promptId}. Only the last ${MOST_KEPT} are kept.`,
  );
}

/** Waits until a prompt is over or needs a person, through any restarts. */
export async function awaitOutcome(
  address: TaskAddress,
  promptId: string,
  deadline: Deadline,
): Promise<TurnDone | TurnStopped> {
  const { site, busId, runtimeId } = address;
  const store = openPrompts(address);
  // A turn that nobody saw end gets its continuation only from the next launch.
  const isForeseen = (entries: PromptEntry[]): boolean =>
    !entries.some(({ id }) => id === promptId) &&
    entries.some(({ id, state }) => state === 'typed' && continuationId(id) === promptId);
  while (isForeseen(store.list())) {
    if (deadline.leftMs === 0)
      throw new TenureError(
        'timeout',
        `${runtimeId} did not start within ${formatDuration(deadline.timeoutMs)}.`,
      );
    await awaitNextLaunch(address, deadline.signal);
  }
  findPrompt(store, address, promptId);
  for (;;) {
    const reply = await askKeeper(address, promptId, deadline);
    const needsLook = !reply && findPrompt(store, address, promptId).state !== 'ended';
    const seen = needsLook ? await seeLaunches(address) : { runtimeId, launches: [] };
    const entry = findPrompt(store, address, promptId);
    const typed = entry.state === 'typed' || entry.state === 'ended';
    const fields = { busId, runtimeId, promptId, typed, activity: reply?.activity ?? unknownActivity() };
    if (entry.state === 'removed')
      return {
        status: 'failed',
        ...fields,
        outcome: 'removed',
        message: `${runtimeId}: the prompt was taken out of the queue`,
      };
    const ending = typed ? (reply?.ending ?? tell(store, entry, seen)?.ending) : undefined;
    if (ending) return toResult(address, fields, ending);

    const paused = typed || entry.isContinuation ? null : standingOf(store, seen).queue.paused;
    if (paused !== null) {
      const message = `The queue of ${runtimeId} is paused: ${paused}. Nothing was typed. To go on: ${commandFor(site, 'queue', 'resume', runtimeId)}`;
      return { status: 'blocked', ...fields, outcome: null, message };
    }
    const fate = typed ? 'The prompt was typed' : 'The prompt is still queued';
    if (reply?.outcome === 'blocked' && (reply.activity.state === 'blocked' || reply.message !== null))
      return toBlocked(address, fields, reply.message, fate);
    if (reply?.outcome === 'silent') throw noActivity(address, null, fate);
    if (deadline.leftMs === 0) {
      const message = `${runtimeId} is still ${fields.activity.state} after ${formatDuration(deadline.timeoutMs)}. ${fate}.`;
      throw new TenureError('timeout', message, fields);
    }
    // A program whose keeper has died is hung up on, and its turn is judged once it has ended.
    await (typed ? sleep(CHECK_EVERY_MS, deadline.signal) : awaitNextLaunch(address, deadline.signal));
  }
}

/** Undefined if no keeper has its terminal. */
async function askKeeper(
  address: TerminalAddress,
  promptId: string,
  deadline: Deadline,
): Promise<Reply<'outcome'> | undefined> {
  try {
    const body = { promptId, deadlineMs: deadline.forKeeper };
    return await withTerminal(
      address,
      (link) => link.ask('outcome', body, deadline.patienceMs),
      deadline.signal,
    );
  } catch (error) {
    if (!isNotRunning(error)) throw error;
    return undefined;
  }
}
