import { TenureError } from '../../base/errors.js';
import type { OnNode } from '../../base/result.js';
import { formatSize } from '../../base/units.js';
import { commandFor } from '../../catalog/site.js';
import { callerTag, isLaunchTag } from '../../platform/tags.js';
import type { Activity } from '../../runtime/activity/activity.js';
import type { Choice, Reply } from '../../runtime/keeper/protocol.js';
import { findTerminal, type TerminalAddress, withTerminal } from '../../runtime/link.js';
import { OPEN_TIMEOUT, TASK } from '../table/common-fields.js';
import { choice, count, list, text, toggle, type Values } from '../table/fields.js';
import { type Context, defineOperation } from '../table/operation.js';
import { Deadline } from './deadline.js';
import { awaitOutcome, type TurnDone, type TurnStopped } from './outcome.js';
import { give } from './prompt.js';

const MAX_TEXT_BYTES = 16 * 1024;
// Once it has begun, the keeper finishes an answer whatever the deadline.
const ANSWER_TAKES_MS = 60_000;

const INPUT = {
  id: TASK,
  decision: choice('DECISION', ['allow', 'deny'], 'Allow the request once, or deny it', {
    operand: '[allow|deny]',
  }),
  reason: text('TEXT', 'With deny: what the model is to do instead'),
  options: list(
    count('Choose this option, counting from 1. Repeat it where several can be chosen', { flag: 'option' }),
  ),
  text: text('TEXT', 'Answer a question in your own words'),
  dialog: text(
    'ID',
    'Answer only if this dialog is still up. Without it, a terminal shows the request and asks',
  ),
  wait: toggle('Wait for the turn to end, and print its answer'),
  timeoutMs: OPEN_TIMEOUT,
};

export type AnswerInput = Values<typeof INPUT>;

interface AnswerFields extends OnNode {
  busId: string;
  runtimeId: string;
  activity: Activity;
}

export interface Answered extends AnswerFields {
  status: 'answered';
  /** Of the option that was chosen. */
  label: string | null;
  /** The prompt whose turn it was. Null if tenure gave none. */
  promptId: string | null;
}

export interface NotAnswered extends AnswerFields {
  /** Nothing was typed. `dialog-changed`: that dialog is no longer up. `blocked`: tenure cannot answer it. */
  status: 'dialog-changed' | 'blocked';
  message: string;
  /** Its screen, if `blocked`. */
  screen: string[];
}

export type AnswerOutcome = Answered | NotAnswered | TurnDone | TurnStopped;

/** An agent must not approve what it, or another, was made to ask for. */
export function isInsideAgent({ environment }: Pick<Context, 'environment'>): boolean {
  return !!environment.ST_AGENT || isLaunchTag(callerTag() ?? '');
}

export function dialogOf({ dialog }: Pick<AnswerInput, 'dialog'>): string {
  if (dialog !== undefined) return dialog;
  throw new TenureError(
    'usage',
    'A script must say which dialog it answers, with --dialog ID. The id is activity.dialog.id in the JSON of prompt, wait and ls.',
  );
}

export function choiceOf({
  decision,
  reason,
  options = [],
  text,
}: Omit<AnswerInput, 'id' | 'dialog'>): Choice {
  if ([decision, options[0], text].filter((given) => given !== undefined).length !== 1)
    throw new TenureError('usage', 'Give one of allow, deny, --option and --text.');
  if (reason !== undefined && decision !== 'deny')
    throw new TenureError('usage', '--reason goes only with deny.');
  const words = reason ?? text;
  if (words?.trim() === '') throw new TenureError('usage', 'The text is empty.');
  if (Buffer.byteLength(words ?? '') > MAX_TEXT_BYTES)
    throw new TenureError('usage', `An answer holds at most ${formatSize(MAX_TEXT_BYTES)}.`);
  if (text !== undefined) return { kind: 'text', text };
  if (decision === undefined) return { kind: 'option', options: [...options] };
  return decision === 'allow' ? { kind: 'allow' } : { kind: 'deny', reason: reason ?? null };
}

/** Compare-and-swap for a dialog: it types only if the one that the caller has seen is still up. */
export async function answer(
  input: AnswerInput,
  { site, signal }: Pick<Context, 'site' | 'signal'>,
  mayPermit: boolean,
): Promise<AnswerOutcome> {
  const body = { dialogId: dialogOf(input), choice: choiceOf(input), mayPermit };
  const deadline = new Deadline(signal, input.timeoutMs);
  const address = await findTerminal(site, input.id);
  const { busId, runtimeId } = address;
  const [reply, screen] = await withTerminal(
    address,
    async (link) => {
      const given = await link.ask(
        'answer',
        { ...body, deadlineMs: deadline.forKeeper },
        deadline.patienceMs + ANSWER_TAKES_MS,
      );
      return [given, given.outcome === 'unknown-dialog' ? (await link.ask('peek', {})).lines : []] as const;
    },
    signal,
  );
  const { activity, label, turn } = reply;
  if (reply.outcome !== 'answered')
    return { busId, runtimeId, activity, screen: [...screen], ...whyNot(address, body.dialogId, reply) };

  const answered = {
    status: 'answered',
    busId,
    runtimeId,
    activity,
    label,
    promptId: turn?.isPrompted ? turn.id : null,
  } as const;
  if (reply.isReasonDue) {
    const given = await give(
      address,
      { text: `The request was denied: ${input.reason}`, wait: input.wait },
      deadline,
    );
    if (given.status === 'submitted')
      return { ...answered, promptId: given.promptId, activity: given.activity };
    return given.status === 'done' || given.typed
      ? given
      : { ...given, message: `The request was denied, but the reason was not given. ${given.message}` };
  }
  if (!input.wait || !turn) return answered;
  return { ...(await awaitOutcome(address, turn.id, deadline)), promptId: answered.promptId };
}

function whyNot(
  { site, runtimeId }: TerminalAddress,
  dialogId: string,
  { outcome, message, activity }: Reply<'answer'>,
): Pick<NotAnswered, 'status' | 'message'> {
  const attach = `To see it: ${commandFor(site, 'attach', runtimeId)}`;
  if (outcome === 'forbidden')
    throw new TenureError(
      'denied',
      `${runtimeId} asks for a permission, which no agent may answer. Nothing was typed. Ask a person.`,
    );
  if (outcome === 'unconfirmed')
    throw new TenureError(
      'timeout',
      `The answer was typed, but ${runtimeId} has not been seen to take it. ${attach}`,
      { activity },
    );
  if (outcome === 'failed')
    throw new TenureError('io', `${runtimeId} was not answered: ${message}. ${attach}`, { activity });
  if (outcome === 'unknown-dialog')
    return {
      status: 'blocked',
      message: `tenure does not know this dialog of ${runtimeId}, or someone has typed into it. Nothing was typed. ${attach}`,
    };
  const now = activity.dialog
    ? `It now asks (${activity.dialog.id}): ${activity.message}`
    : `It is ${activity.state}.`;
  return {
    status: 'dialog-changed',
    message: `The dialog ${dialogId} of ${runtimeId} is no longer up. Nothing was typed. ${now}`,
  };
}

export default defineOperation({
  summary: "Allow or deny an agent's request, or answer its question",
  effect: 'writes',
  onCluster: 'coordinated',
  input: INPUT,
  run: (input, context): Promise<AnswerOutcome> => answer(input, context, !isInsideAgent(context)),
});
