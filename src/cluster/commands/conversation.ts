import { unknownActivity } from '../../runtime/activity/activity.js';
import { TenureError } from '../../base/errors.js';
import { asResult, type Failure } from '../../base/result.js';
import { checkText, type PromptOptions, type PromptResult } from '../../operations/turns/prompt.js';
import {
  type AwaitedAgent,
  checkRequest,
  type WaitForOptions,
  type WaitResult,
} from '../../operations/turns/wait.js';
import { checkWaitOptions } from '../../operations/lifecycle/drain.js';
import { asFailure, call } from '../calls/call.js';
import { groupByAgent, requireEntry } from '../store/lookup.js';
import * as table from '../../operations/table.js';
import { onNode } from '../calls/on-node.js';
import { connectOld, plain } from './connect.js';

export async function prompt(options: PromptOptions): Promise<PromptResult> {
  // Once the request has left, only the node can say whether the text was typed.
  let typed: false | null = false;
  const result = await asResult('tenure.prompt.v1', async () => {
    checkWaitOptions(options);
    checkText(options.text);
    const nomad = connectOld(options, options.signal);
    const entry = await requireEntry(nomad, options.id, true);
    return call(nomad, entry, 'prompt', plain(options), { onSent: () => (typed = null) });
  });
  return result.status === 'error' ? { typed, ...result } : result;
}

export function wait(options: WaitForOptions): Promise<WaitResult> {
  return asResult('tenure.wait.v1', async () => {
    checkRequest(options);
    const nomad = connectOld(options, options.signal);
    const groups = await groupByAgent(nomad, options.ids);
    const over = new AbortController();
    const signal = AbortSignal.any([over.signal, ...(options.signal ? [options.signal] : [])]);
    const failures: Failure[] = [];

    const rows = groups.map(async ({ entry, names: ids }): Promise<AwaitedAgent[]> => {
      const { busId } = entry;
      const answer = await onNode(nomad, entry, table.wait, { ...plain(options), ids }, { signal }).catch(
        asFailure,
      );
      if (answer.status === 'error' && !over.signal.aborted) failures.push(answer);
      // The others time out by themselves, and each then says how things stand.
      const isDecided = answer.status === 'error' ? !options.any && answer.code !== 'timeout' : options.any;
      if (isDecided) over.abort();
      const unseen = [{ busId, runtimeId: ids[0] ?? busId, reached: false, activity: unknownActivity() }];
      const given = (answer as { agents?: AwaitedAgent[] }).agents ?? unseen;
      return given.map((row) => ({ ...row, node: entry.node?.name ?? null }));
    });
    const agents = (await Promise.all(rows)).flat();
    const [failure] = failures;
    if (!failure || (options.any && agents.some(({ reached }) => reached)))
      return { status: 'reached', agents };
    throw new TenureError(failure.code, failures.map(({ message }) => message).join('; '), { agents });
  });
}
