import * as v from 'valibot';
import { TenureError } from '../../../base/errors.js';
import type { Dialog } from '../../../runtime/activity/activity.js';
import { waitingIn } from '../../../runtime/prompts/settling.js';
import { BLOCKED_TAG } from '../../../supervisor/teams/letters.js';
import { ACTOR, LONGEST_CALL_S } from '../../table/common-fields.js';
import { finiteCount, field, list, required, text } from '../../table/fields.js';
import { defineOperation } from '../../table/operation.js';
import { answer } from '../../turns/answer.js';
import { Deadline } from '../../turns/deadline.js';
import { enqueue } from '../../turns/enqueue.js';
import { awaitOutcome } from '../../turns/outcome.js';
import { checkText } from '../../turns/prompt.js';
import resumeQueue from '../../turns/queue-resume.js';
import { findPrompted, openPrompts } from '../../turns/records.js';
import { findDelegator, terminalOfHelper } from './delegator.js';
import { archiveNews, archiveNewsOfTurn } from './news.js';
import { refuseCommand } from './words.js';

export const HELPER = {
  as: ACTOR,
  name: required(text('NAME', 'The name that you gave the helper, or its bus id')),
};

export const promptHelper = defineOperation({
  summary: 'Give a helper another prompt',
  effect: 'writes',
  onCluster: 'local-only',
  input: { ...HELPER, text: required(text('TEXT', 'The prompt')) },

  async run(input, context) {
    const { runtimeId: id } = terminalOfHelper(await findDelegator(input, context), input.name);
    checkText(input.text);
    refuseCommand(input.text);
    const { status, busId, promptId, paused } = await enqueue(
      context.site,
      { id, text: input.text },
      context.signal,
    );
    // The pause after a failed turn is there for whoever gives the prompts.
    if (paused !== null) await resumeQueue.run({ id }, context);
    return { status, helper: busId, promptId };
  },
});

interface Waited {
  status: 'done' | 'failed' | 'working' | 'question' | 'needs-person';
  helper: string;
  promptId: string;
  answer?: string | null;
  dialog?: Dialog;
  message?: string;
}

export const awaitHelper = defineOperation({
  summary: "Wait for a helper's answer",
  effect: 'reads',
  onCluster: 'local-only',
  input: {
    ...HELPER,
    promptId: text('ID', 'By default its latest prompt'),
    seconds: field(
      v.pipe(v.number(), v.minValue(0), v.maxValue(LONGEST_CALL_S)),
      'seconds',
      `How long to wait (default: ${LONGEST_CALL_S})`,
    ),
  },

  async run(input, context): Promise<Waited> {
    const delegator = await findDelegator(input, context);
    const { address } = await findPrompted(context.site, terminalOfHelper(delegator, input.name).runtimeId);
    const [store, helper] = [openPrompts(address), address.busId];
    const entries = store.list();
    const first = input.promptId ?? (waitingIn(entries).at(-1) ?? store.last(entries))?.id;
    if (first === undefined) throw new TenureError('not-found', `${helper} has had no prompt.`);
    const deadline = new Deadline(context.signal, (input.seconds ?? LONGEST_CALL_S) * 1000);
    for (let promptId: string = first; ;) {
      const turn = await awaitOutcome(address, promptId, deadline).catch(unlessTimeoutOrHold);
      if (turn instanceof TenureError) return { status: 'failed', helper, promptId, message: turn.message };
      if (!turn)
        return {
          status: 'working',
          helper,
          promptId,
          message: 'Call this again, or end your turn: mail will tell you.',
        };
      if (turn.status !== 'done' && turn.continuedBy !== undefined) {
        promptId = turn.continuedBy;
        continue;
      }
      const about = { helper, promptId };
      if (turn.status === 'blocked') {
        const { kind, dialog, message } = turn.activity;
        if (kind === 'question' && dialog) return { status: 'question', ...about, dialog };
        return {
          status: 'needs-person',
          ...about,
          message: `Only a person can help it; tell your user. ${dialog ? `It asks: ${message}` : turn.message}`,
        };
      }
      archiveNewsOfTurn(delegator, store, promptId);
      if (turn.status !== 'done') return { status: 'failed', ...about, message: turn.message };
      return turn.answerError
        ? { status: 'failed', ...about, message: turn.answerError.message }
        : { status: 'done', ...about, answer: turn.answer };
    }
  },
});

function unlessTimeoutOrHold(error: unknown): TenureError | undefined {
  if (error instanceof TenureError && error.code === 'timeout') return undefined;
  if (error instanceof TenureError && error.code === 'not-running') return error;
  throw error;
}

export const answerHelper = defineOperation({
  summary: "Answer a helper's question",
  effect: 'writes',
  onCluster: 'local-only',
  input: {
    ...HELPER,
    dialog: required(text('ID', 'The id of the dialog')),
    options: list(finiteCount('The options to choose, counting from 1')),
    text: text('TEXT', 'An answer in your own words'),
  },

  async run({ as, name, ...choice }, context) {
    const delegator = await findDelegator({ as }, context);
    const { runtimeId: id } = terminalOfHelper(delegator, name);
    if ((choice.text === undefined) === !choice.options?.length)
      throw new TenureError('usage', 'Give either options or text.');
    refuseCommand(choice.text ?? '');
    const result = await answer({ id, ...choice, timeoutMs: LONGEST_CALL_S * 1000 }, context, false);
    if ('message' in result) throw new TenureError('not-found', result.message);
    archiveNews(delegator, result.busId, BLOCKED_TAG);
    return { status: 'answered', helper: result.busId };
  },
});
