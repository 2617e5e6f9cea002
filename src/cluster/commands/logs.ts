import { asResult, type Failure } from '../../base/result.js';
import type { TaskLine } from '../../operations/logs/lines.js';
import {
  lineCountOf,
  type LogsContext,
  type LogsInput,
  type LogText,
  outputOf,
  toLogLine,
} from '../../operations/logs/logs.js';
import * as table from '../../operations/table.js';
import { onNode } from '../calls/on-node.js';
import type { Nomad } from '../nomad/http.js';
import { groupByAgent } from '../store/lookup.js';

/** Lines of several agents are put in the order of their nodes' clocks. While following, they come as they arrive. */
export async function logs(nomad: Nomad, input: LogsInput, context: LogsContext): Promise<LogText | Failure> {
  const { events } = context;
  const groups = await groupByAgent(nomad, input.tasks);
  const [only] = groups;
  if (only && groups.length === 1) return onNode(nomad, only.entry, table.logs, { ...input, ...events });

  // With `sinceMs`, a node gives lines and their times even for one task.
  const request = { ...input, lines: lineCountOf(input), sinceMs: input.sinceMs ?? 0 };
  const failed = new AbortController();
  const signal = AbortSignal.any([failed.signal, context.signal]);
  // Until each node has answered, a name that was given stands for its task.
  const runtimeIds = groups.map(({ names }) => names);
  const gathered: TaskLine[] = [];

  const answers = groups.map(async ({ entry, names: tasks }, index) => {
    const onLines = async (lines: TaskLine[], ids: string[]): Promise<void> => {
      runtimeIds[index] = ids;
      if (input.followUntil) await events.onLines?.(lines, runtimeIds.flat());
      else for (const line of lines) gathered.push(line);
    };
    const answer = await asResult('tenure.logs.v1', () =>
      onNode(nomad, entry, table.logs, { ...request, tasks, onLines }, { signal }),
    );
    if (answer.status === 'error') failed.abort(answer);
    return answer;
  });
  const [first] = await Promise.all(answers);
  if (failed.signal.aborted || first?.status !== 'ok') return failed.signal.reason as LogText;

  gathered.sort((a, b) => (a.atMs ?? 0) - (b.atMs ?? 0));
  if (gathered.length > 0) await events.onLines?.(gathered, runtimeIds.flat());
  const lines = gathered.map(toLogLine);
  return { ...first, text: outputOf(lines), lines };
}
