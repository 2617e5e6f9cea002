import { TenureError } from '../../base/errors.js';
import { asResult, type Failure } from '../../base/result.js';
import * as table from '../../operations/table.js';
import type { Context } from '../../operations/table/operation.js';
import {
  type AnswerInput,
  type AnswerOutcome,
  choiceOf,
  isInsideAgent,
} from '../../operations/turns/answer.js';
import { checkText, type PromptInput, type PromptResult } from '../../operations/turns/prompt.js';
import { type AwaitedAgent, checkWait, type Waited, type WaitInput } from '../../operations/turns/wait.js';
import { unknownActivity } from '../../runtime/activity/activity.js';
import { asFailure, call } from '../calls/call.js';
import { onNode } from '../calls/on-node.js';
import type { Nomad } from '../nomad/http.js';
import { groupByAgent, requireEntry } from '../store/lookup.js';

export async function prompt(nomad: Nomad, input: PromptInput): Promise<PromptResult> {
  // Once the request has left, only the node can say whether the text was typed.
  let typed: false | null = false;
  const result = await asResult('tenure.prompt.v1', async () => {
    checkText(input.text);
    const entry = await requireEntry(nomad, input.id, true);
    return call(nomad, entry, 'prompt', input, { onSent: () => (typed = null) });
  });
  return result.status === 'error' ? { typed, ...result } : result;
}

/** Only here can it be told whether the caller is an agent. */
export async function answer(nomad: Nomad, input: AnswerInput, context: Context): Promise<AnswerOutcome> {
  choiceOf(input);
  const entry = await requireEntry(nomad, input.id, true);
  return call(nomad, entry, 'answer', { input, mayPermit: !isInsideAgent(context) });
}

export async function wait(nomad: Nomad, input: WaitInput, context: Context): Promise<Waited | Failure> {
  checkWait(input);
  if (input.promptId !== undefined)
    return onNode(nomad, await requireEntry(nomad, input.ids[0] ?? '', true), table.wait, input);
  const groups = await groupByAgent(nomad, input.ids);
  const over = new AbortController();
  const signal = AbortSignal.any([over.signal, context.signal]);
  const failures: Failure[] = [];

  const rows = groups.map(async ({ entry, names: ids }): Promise<AwaitedAgent[]> => {
    const { busId } = entry;
    const answer = await onNode(nomad, entry, table.wait, { ...input, ids }, { signal }).catch(asFailure);
    if (answer.status === 'error' && !over.signal.aborted) failures.push(answer);
    // The others time out by themselves, and each then says how things stand.
    const isDecided = answer.status === 'error' ? !input.any && answer.code !== 'timeout' : input.any;
    if (isDecided) over.abort();
    const unseen = [{ busId, runtimeId: ids[0] ?? busId, reached: false, activity: unknownActivity() }];
    const given = (answer as { agents?: AwaitedAgent[] }).agents ?? unseen;
    return given.map((row) => ({ ...row, node: entry.node?.name ?? null }));
  });
  const agents = (await Promise.all(rows)).flat();
  const [failure] = failures;
  if (!failure || (input.any && agents.some(({ reached }) => reached))) return { status: 'reached', agents };
  throw new TenureError(failure.code, failures.map(({ message }) => message).join('; '), { agents });
}
