import { TenureError } from '../../base/errors.js';
import { asResult, type Failure } from '../../base/result.js';
import { formatDuration, formatSize } from '../../base/units.js';
import { openSite } from '../../catalog/site.js';
import { refuseIfOverBudget } from '../../runtime/budget/declared.js';
import type { Reply } from '../../runtime/keeper/protocol.js';
import {
  findTerminal,
  type TaskAddress,
  terminalIn,
  type TerminalLink,
  withTerminal,
} from '../../runtime/link.js';
import { discover } from '../../runtime/observe/discover.js';
import { newPromptId } from '../../runtime/prompts/store.js';
import { wake } from '../sleep/wake.js';
import { OPEN_TIMEOUT, TASK } from '../table/common-fields.js';
import { operand, required, toggle, type Values } from '../table/fields.js';
import { type Context, defineOperation } from '../table/operation.js';
import { Deadline } from './deadline.js';
import { enqueue, type Enqueued } from './enqueue.js';
import { awaitNextLaunch, isNotRunning } from './launches.js';
import {
  awaitOutcome,
  noActivity,
  toBlocked,
  toResult,
  type TurnDone,
  type TurnFields,
  type TurnStopped,
} from './outcome.js';
import { openPrompts } from './records.js';

export const MAX_PROMPT_BYTES = 512 * 1024;

const INPUT = {
  id: TASK,
  text: required(operand('[TEXT]', 'The prompt')),
  wait: toggle('Wait for the turn to end, and print its answer'),
  queue: toggle('Return at once; the prompt waits on the disk for its turn'),
  timeoutMs: OPEN_TIMEOUT,
};

export type PromptInput = Values<typeof INPUT>;

export interface Submitted extends TurnFields {
  status: 'submitted';
}

/** How far a prompt had come when its call failed. */
export interface Progress {
  /** Null if the keeper could not say; missing only after a bad command line. */
  typed?: boolean | null;
  /** If it has a record. Its outcome can then be had from `wait --prompt`. */
  promptId?: string | null;
}

export interface PromptFailure extends Failure<'tenure.prompt.v1'>, Progress {}

type Prompted = Submitted | Enqueued | TurnDone | TurnStopped;
export type PromptResult = ({ schema: 'tenure.prompt.v1' } & Prompted) | PromptFailure;

/**
 * Gives an agent a prompt once it is between turns, and never types into a dialog or a draft.
 * `beforeTyping` is awaited when the prompt's turn has come. If it throws, nothing is typed.
 */
export async function prompt(
  input: PromptInput,
  { site, signal }: Pick<Context, 'site' | 'signal'>,
  beforeTyping?: () => Promise<void>,
): Promise<PromptResult> {
  const progress: Progress = { typed: false };
  const result = await asResult('tenure.prompt.v1', async (): Promise<Prompted> => {
    checkText(input.text);
    const deadline = new Deadline(signal, input.timeoutMs);
    if (!input.queue)
      return give(await findWithinBudget(site, input.id), input, deadline, progress, beforeTyping);
    const queued = await enqueue(site, input, signal, beforeTyping);
    if (!input.wait) return queued;
    Object.assign(progress, { typed: null, promptId: queued.promptId });
    return awaitOutcome(await findTerminal(site, input.id), queued.promptId, deadline);
  });
  if (result.status !== 'error') return result;
  if (result.code !== 'aborted' || progress.typed === false) return { ...progress, ...result };
  const message = `The wait was aborted. The prompt ${progress.typed ? 'was' : 'may have been'} typed.`;
  return { ...result, ...progress, message };
}

/** A keeper refuses too, but there may be none, or one of an earlier release. */
async function findWithinBudget(site: Context['site'], id: string): Promise<TaskAddress> {
  const declarations = await discover(openSite(site));
  const address = terminalIn(declarations, id);
  refuseIfOverBudget(
    address.site,
    address.busId,
    declarations.specStatusOf(address.busId, address.site.host),
  );
  return address;
}

export function checkText(text: string): void {
  if (text.trim() === '') throw new TenureError('usage', 'The prompt is empty.');
  if (Buffer.byteLength(text) > MAX_PROMPT_BYTES)
    throw new TenureError(
      'usage',
      `A prompt holds at most ${formatSize(MAX_PROMPT_BYTES)}. Put the rest in a file, and name that.`,
    );
}

/** A prompt that has not been typed when its launch ends goes to the next launch. */
export async function give(
  address: TaskAddress,
  { text, wait }: Pick<PromptInput, 'text' | 'wait'>,
  deadline: Deadline,
  progress: Progress = {},
  beforeTyping?: () => Promise<void>,
): Promise<Submitted | TurnDone | TurnStopped> {
  const promptId = newPromptId();
  const ask = async (link: TerminalLink): Promise<Reply<'prompt'>> => {
    const deadlineMs = deadline.forKeeper;
    try {
      await link.require('outcome', deadline.patienceMs);
      if (beforeTyping) {
        // Whatever the outcome, the prompt meets it too, and reports it.
        await link
          .ask('reserve', { deadlineMs, isForPrompt: true }, deadline.patienceMs)
          .finally(() => (link.mayHaveActed = false));
        await beforeTyping();
      }
      return await link.ask('prompt', { text, wait: false, deadlineMs, promptId }, deadline.patienceMs);
    } finally {
      progress.typed = link.mayHaveActed ? null : false;
      if (link.mayHaveActed) progress.promptId = promptId;
    }
  };
  for (;;) {
    try {
      const reply = await withTerminal(address, ask, deadline.signal);
      Object.assign(progress, { typed: reply.typedAt !== null, promptId: reply.promptId ?? null });
      if (reply.outcome === 'submitted' && wait && !reply.ending) break;
      if (reply.outcome !== 'ended' || progress.typed) return toBody(address, reply, wait, deadline);
    } catch (error) {
      if (!isNotRunning(error)) throw error;
      // Its keeper has died. A prompt has a record before it is typed.
      const isRecorded =
        progress.typed === null &&
        openPrompts(address)
          .list()
          .some(({ id }) => id === promptId);
      if (isRecorded) break;
      Object.assign(progress, { typed: false, promptId: null });
    }
    if (!(await wake(address, 'a prompt', deadline.signal))) await awaitNextLaunch(address, deadline.signal);
    if (deadline.leftMs === 0)
      throw new TenureError(
        'timeout',
        `${address.runtimeId} did not start within ${formatDuration(deadline.timeoutMs)}. Nothing was typed.`,
      );
  }
  return awaitOutcome(address, promptId, deadline);
}

function toBody(
  address: TaskAddress,
  reply: Reply<'prompt'>,
  wait: boolean | undefined,
  { timeoutMs }: Deadline,
): Submitted | TurnDone | TurnStopped {
  const { busId, runtimeId } = address;
  const { outcome, activity, message, promptId = null, ending } = reply;
  const typed = reply.typedAt !== null;
  const fields = { busId, runtimeId, promptId, typed, activity };
  const fate = typed ? 'The prompt was typed' : 'Nothing was typed';
  const isSilent = outcome === 'timeout' && !typed && activity.state === 'unknown' && !reply.hasAdapter;
  if (outcome === 'silent' || isSilent) throw noActivity(address, message, fate);
  if (outcome === 'submitted' && !wait) return { status: 'submitted', ...fields };
  if (outcome === 'blocked') return toBlocked(address, fields, message, fate);
  if (ending) return toResult(address, fields, ending);
  if (outcome !== 'timeout')
    return {
      status: 'failed',
      ...fields,
      outcome: 'unknown',
      message: `${runtimeId}: ${message ?? activity.message}`,
    };
  throw new TenureError(
    'timeout',
    `${runtimeId} is still ${activity.state} after ${formatDuration(timeoutMs)}. ${fate}.`,
    fields,
  );
}

export default defineOperation({
  summary: 'Give an agent a prompt once it is ready, and optionally wait for the answer',
  effect: 'writes',
  onCluster: 'coordinated',
  input: INPUT,
  notStarted: { typed: false },
  run: prompt,
});
