import { TenureError } from '../../base/errors.js';
import { asResult, type Body, type Failure, type OnNode } from '../../base/result.js';
import { formatDuration, formatSize } from '../../base/units.js';
import { commandFor } from '../../catalog/site.js';
import { monotonicMs } from '../../platform/clocks.js';
import type { Activity } from '../../runtime/activity/activity.js';
import type { Reply } from '../../runtime/keeper/protocol.js';
import { findTerminal, type TerminalAddress, type TerminalLink, withTerminal } from '../../runtime/link.js';
import { TASK, OPEN_TIMEOUT } from '../table/common-fields.js';
import { operand, required, toggle, type Values } from '../table/fields.js';
import { type Context, defineOperation } from '../table/operation.js';
import { type AnswerFields, answerOf, errorTextOf } from './answer.js';
import { awaitNextLaunch, isNotRunning } from './launches.js';

const MAX_PROMPT_BYTES = 512 * 1024;
// The keeper keeps the deadline, since only it knows what was typed. This is for one that has stopped.
const KEEPER_LATE_MS = 5000;

const INPUT = {
  id: TASK,
  text: required(operand('[TEXT]', 'The prompt')),
  wait: toggle('Wait for the turn to end, and print its answer'),
  timeoutMs: OPEN_TIMEOUT,
};

export type PromptInput = Values<typeof INPUT>;

interface PromptFields extends OnNode {
  schema: 'tenure.prompt.v1';
  busId: string;
  runtimeId: string;
  /** Whether the text reached the program. If it did not, the call can be repeated. */
  typed: boolean;
  activity: Activity;
}

export interface PromptSubmitted extends PromptFields {
  status: 'submitted';
}

export interface PromptDone extends PromptFields, AnswerFields {
  status: 'done';
}

export interface PromptStopped extends PromptFields {
  /** `blocked`: it needs a person. `failed`: an API error, an interruption or an exit. */
  status: 'blocked' | 'failed';
  message: string;
}

export interface PromptFailure extends Failure<'tenure.prompt.v1'> {
  /** Null if the keeper could not say; missing only after a bad command line. */
  typed?: boolean | null;
}

export type PromptResult = PromptSubmitted | PromptDone | PromptStopped | PromptFailure;

type Call = PromptInput & {
  signal: AbortSignal;
  deadlineMs: number;
  beforeTyping: (() => Promise<void>) | undefined;
};

/**
 * Gives an agent a prompt once it is between turns, and never types into a dialog or a draft.
 * `beforeTyping` is awaited when the prompt's turn has come. If it throws, nothing is typed.
 */
export async function prompt(
  input: PromptInput,
  { site, signal }: Pick<Context, 'site' | 'signal'>,
  beforeTyping?: () => Promise<void>,
): Promise<PromptResult> {
  const progress: Pick<PromptFailure, 'typed'> = { typed: false };
  const result = await asResult('tenure.prompt.v1', async () => {
    checkText(input.text);
    const deadlineMs = monotonicMs() + (input.timeoutMs ?? Infinity);
    const address = await findTerminal(site, input.id);
    const call = { ...input, signal, deadlineMs, beforeTyping };
    return toBody(address, await submit(address, call, progress), call);
  });
  if (result.status !== 'error') return result;
  if (result.code !== 'aborted' || progress.typed === false) return { ...result, ...progress };
  const message = `The wait was aborted. The prompt ${progress.typed ? 'was' : 'may have been'} typed.`;
  return { ...result, ...progress, message };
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
async function submit(
  address: TerminalAddress,
  options: Call,
  progress: Pick<PromptFailure, 'typed'>,
): Promise<Reply<'prompt'>> {
  const { text, wait = false, timeoutMs = Infinity, deadlineMs, signal, beforeTyping } = options;
  const ask = async (link: TerminalLink): Promise<Reply<'prompt'>> => {
    const body = { text, wait, deadlineMs: Number.isFinite(deadlineMs) ? deadlineMs : null };
    const patienceMs = (): number => deadlineMs - monotonicMs() + KEEPER_LATE_MS;
    try {
      if (beforeTyping) {
        // Whatever the outcome, the prompt meets it too, and reports it.
        await link
          .ask('reserve', { deadlineMs: body.deadlineMs, isForPrompt: true }, patienceMs())
          .finally(() => (link.mayHaveActed = false));
        await beforeTyping();
      }
      return await link.ask('prompt', body, patienceMs());
    } finally {
      progress.typed = link.mayHaveActed ? null : false;
    }
  };
  for (;;) {
    try {
      const reply = await withTerminal(address, ask, signal);
      progress.typed = reply.typedAt !== null;
      if (reply.outcome !== 'ended' || progress.typed) return reply;
    } catch (error) {
      if (!isNotRunning(error) || progress.typed !== false) throw error;
    }
    await awaitNextLaunch(address, signal);
    if (monotonicMs() >= deadlineMs)
      throw new TenureError(
        'timeout',
        `${address.runtimeId} did not start within ${formatDuration(timeoutMs)}. Nothing was typed.`,
      );
  }
}

async function toBody(
  { site, busId, runtimeId }: TerminalAddress,
  reply: Reply<'prompt'>,
  options: Call,
): Promise<Body<PromptSubmitted | PromptDone | PromptStopped>> {
  const { outcome, activity } = reply;
  const typed = reply.typedAt !== null;
  const fields = { busId, runtimeId, typed, activity };
  const fate = typed ? 'The prompt was typed' : 'Nothing was typed';
  // Its terminal may be a shell's by now, so typing all the same is no advice.
  if (outcome === 'silent' && reply.message !== null)
    throw new TenureError(
      'no-activity',
      `${runtimeId} has no state: ${reply.message}. Nothing was typed. To see it: ${commandFor(site, 'attach', runtimeId)}`,
    );
  if (
    outcome === 'silent' ||
    (outcome === 'timeout' && !typed && activity.state === 'unknown' && !reply.hasAdapter)
  )
    throw new TenureError(
      'no-activity',
      `${runtimeId} reports no state, so tenure cannot tell when it is safe to type. Nothing was typed. Check its screen with peek; to type all the same: ${commandFor(site, 'send', runtimeId, 'TEXT', '--key', 'enter')}`,
    );

  switch (outcome) {
    case 'submitted':
      return { status: 'submitted', ...fields };
    case 'done':
      return { status: 'done', ...fields, ...(await answerOf(reply, options)) };
    case 'blocked': {
      const need = reply.message ?? activity.message ?? `a ${activity.kind ?? 'dialog'} is open`;
      return {
        status: 'blocked',
        ...fields,
        message: `${runtimeId} needs a person: ${need}. ${fate}. To see it: ${commandFor(site, 'attach', runtimeId)}`,
      };
    }
    case 'failed':
    case 'ended': {
      const cause =
        reply.message ?? activity.message ?? (await errorTextOf(reply, options)) ?? 'it reported an error';
      return { status: 'failed', ...fields, message: `${runtimeId}: ${cause}` };
    }
    case 'timeout': {
      const message = `${runtimeId} is still ${activity.state} after ${formatDuration(options.timeoutMs ?? 0)}. ${fate}.`;
      throw new TenureError('timeout', message, fields);
    }
  }
}

export default defineOperation({
  summary: 'Give an agent a prompt once it is ready, and optionally wait for the answer',
  effect: 'writes',
  onCluster: 'coordinated',
  input: INPUT,
  notStarted: { typed: false },
  run: prompt,
});
