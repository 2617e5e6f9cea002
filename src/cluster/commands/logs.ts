import { asResult } from '../../base/result.js';
import type { TaskLine } from '../../operations/logs/lines.js';
import { type LogsOptions, type LogsResult, outputOf, toLogLine } from '../../operations/logs/logs.js';
import { call } from '../calls/call.js';
import type { LogEvent } from '../node/operations.js';
import { groupByAgent } from '../store/lookup.js';
import { connectOld } from './connect.js';

/** Lines of several agents are put in the order of their nodes' clocks. While following, they come as they arrive. */
export function logs(options: LogsOptions): Promise<LogsResult> {
  return asResult('tenure.logs.v1', async () => {
    const { lines: count, sinceMs, timestamps, followUntil } = options;
    const nomad = connectOld(options);
    const groups = await groupByAgent(nomad, options.tasks);
    const isMerged = groups.length > 1;
    const request = {
      lines: count,
      sinceMs,
      timestamps,
      byLine: isMerged,
      follows: followUntil !== undefined,
    };
    const failed = new AbortController();
    const signal = AbortSignal.any([failed.signal, ...(followUntil ? [followUntil] : [])]);
    // Until each node has answered, a name that was given stands for its task.
    const runtimeIds = groups.map(({ names }) => names);
    const gathered: TaskLine[] = [];

    const answers = groups.map(async ({ entry, names: tasks }, index) => {
      const onEvent = async (event: LogEvent): Promise<void> => {
        if ('base64' in event) return options.onOutput(Buffer.from(event.base64, 'base64'), event.runtimeId);
        runtimeIds[index] = event.runtimeIds;
        const lines = event.lines.map(({ base64, ...line }) => ({
          ...line,
          bytes: Buffer.from(base64, 'base64'),
        }));
        if (!isMerged || followUntil) return options.onLines(lines, runtimeIds.flat());
        for (const line of lines) gathered.push(line);
      };
      const answer = await asResult('tenure.logs.v1', () =>
        call(nomad, entry, 'logs', { ...request, tasks }, { onEvent, signal }),
      );
      if (answer.status === 'error') failed.abort(answer);
      return answer;
    });
    const [first] = await Promise.all(answers);
    if (failed.signal.aborted || first?.status !== 'ok') return failed.signal.reason as LogsResult;
    if (!isMerged) return first;

    gathered.sort((a, b) => (a.atMs ?? 0) - (b.atMs ?? 0));
    if (gathered.length > 0) await options.onLines(gathered, runtimeIds.flat());
    const lines = gathered.map(toLogLine);
    return { ...first, text: outputOf(lines), lines };
  });
}
