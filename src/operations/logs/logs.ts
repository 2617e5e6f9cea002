import { listFolder } from '../../base/files.js';
import { asResult, type Failure, type OnNode } from '../../base/result.js';
import type { Declarations } from '../../catalog/declarations.js';
import { discover } from '../../runtime/observe/discover.js';
import { logPath, logsFolder } from '../../catalog/paths.js';
import { openSite, type SiteOptions } from '../../catalog/site.js';
import { clearSeat } from '../../supervisor/mail/succession.js';
import { findTask, severalTasks } from '../../runtime/observe/find-task.js';
import { lookUpAgent, taskNotFound } from '../../runtime/observe/lookup.js';
import { Follower, pollUntil } from '../../base/follow.js';
import { readLines, type TaskLine } from './lines.js';
import * as v from 'valibot';
import { parseMoment } from '../../base/units.js';
import { abortSignal, count, field, list, listener, operand, required, toggle } from '../table/fields.js';
import { flat } from '../table/flat.js';
import { defineOperation } from '../table/operation.js';

export const DEFAULT_LINES = 200;

export interface LogsOptions extends SiteOptions {
  tasks: string[];
  lines: number;
  sinceMs?: number | undefined;
  timestamps?: boolean | undefined;
  /** Give lines with their times, even for one task. */
  byLine?: boolean | undefined;
  /** For several tasks, `byLine`, `sinceMs` or `timestamps`. It is waited for. */
  onLines: (lines: TaskLine[], runtimeIds: string[]) => Promise<void>;
  /** Otherwise this gets the exact bytes, and is waited for. */
  onOutput: (bytes: Buffer, runtimeId: string) => Promise<void>;
  /** Keep reading until this aborts. */
  followUntil?: AbortSignal | undefined;
}

export interface LogLine {
  runtimeId: string;
  /** ISO 8601; null for output from before times were kept. */
  at: string | null;
  /** An `event` tells of a start or an exit, and is not the task's own. */
  type: 'output' | 'event';
  /** Output ends in a newline. */
  text: string;
}

export interface LogText extends OnNode {
  schema: 'tenure.logs.v1';
  status: 'ok';
  /** Of the first task, like `path`. */
  runtimeId: string;
  path: string;
  /** The last lines, read as UTF-8. */
  text: string;
  /** Only for several tasks, `--since` or `--timestamps`. */
  lines?: LogLine[];
}

export type LogsResult = LogText | Failure<'tenure.logs.v1'>;

export function logs(options: LogsOptions): Promise<LogsResult> {
  return asResult('tenure.logs.v1', async () => {
    const declarations = await discover(openSite(options));
    const { catalog } = declarations.site;
    const runtimeIds = [...new Set(options.tasks.map((name) => findLog(declarations, name)))];
    for (const id of runtimeIds.flatMap((one) => declarations.byRuntimeId.get(one) ?? []))
      clearSeat(declarations, id);
    const [runtimeId = ''] = runtimeIds;
    const path = logPath(catalog, runtimeId);
    if (runtimeIds.length > 1 || options.byLine || options.timestamps || options.sinceMs !== undefined)
      return { status: 'ok', runtimeId, path, ...(await byLine(catalog, runtimeIds, options)) };

    const follower = new Follower(path);
    const last = follower.readLast(options.lines);
    const deliver = async (bytes: Buffer): Promise<void> => {
      if (bytes.length > 0) await options.onOutput(bytes, runtimeId);
    };
    await deliver(last);
    if (options.followUntil) await pollUntil(options.followUntil, () => deliver(follower.readNew()));
    return { status: 'ok', runtimeId, path, text: options.followUntil ? '' : last.toString() };
  });
}

async function byLine(
  catalog: string,
  runtimeIds: string[],
  options: LogsOptions,
): Promise<Pick<LogText, 'text' | 'lines'>> {
  const { sinceMs, timestamps = false, followUntil } = options;
  let lines: LogLine[] = [];
  await readLines(
    catalog,
    runtimeIds,
    { count: options.lines, sinceMs, withEvents: timestamps },
    followUntil,
    async (read) => {
      if (!followUntil) lines = read.map(toLogLine);
      if (read.length > 0) await options.onLines(read, runtimeIds);
    },
  );
  return { text: outputOf(lines), lines };
}

export function outputOf(lines: LogLine[]): string {
  return lines.map(({ type, text }) => (type === 'output' ? text : '')).join('');
}

export function toLogLine({ runtimeId, atMs, bytes, isEvent }: TaskLine): LogLine {
  const at = atMs === null ? null : new Date(atMs).toISOString();
  return {
    runtimeId,
    at,
    type: isEvent ? 'event' : 'output',
    text: bytes.toString() + (isEvent ? '' : '\n'),
  };
}

/** Logs outlive specs and records, so their own names count too. */
function findLog(declarations: Declarations, name: string): string {
  const logged = listFolder(logsFolder(declarations.site.catalog)).flatMap(
    (file) => /^(.*)\.log$/s.exec(file)?.[1] ?? [],
  );
  if (logged.includes(name)) return name;
  const task = findTask(declarations, name);
  if (task) return task.runtimeId;
  const busId = lookUpAgent(declarations, name)?.busId;
  const seatIds = new Set(declarations.seats.map((seat) => seat.busId));
  const hosts = new Set(declarations.seats.map((seat) => seat.host));
  const candidates =
    busId === undefined
      ? logged.filter((id) => [...hosts].some((host) => id === `${host}.${name}`))
      : logged.includes(busId)
        ? [busId]
        : logged.filter((id) => id.startsWith(`${busId}.`) && !seatIds.has(id));
  if (candidates.length > 1) throw severalTasks(name, candidates);
  if (candidates[0] === undefined) throw taskNotFound(declarations, name);
  return candidates[0];
}

export function withLogDefaults(options: LogsOptions): LogsOptions {
  const ignore = (): Promise<void> => Promise.resolve();
  const {
    lines = options.sinceMs === undefined ? DEFAULT_LINES : Infinity,
    onLines = ignore,
    onOutput = ignore,
  } = options;
  return { ...options, lines, onLines, onOutput };
}

export default defineOperation({
  summary: 'Print the output of tasks',
  effect: 'reads',
  onCluster: 'coordinated',
  input: {
    tasks: required(list(operand('<task>...', 'Agents, or tasks'))),
    lines: count(`How many of the last lines (default: ${DEFAULT_LINES}, or all with --since)`, {
      alias: 'n',
    }),
    timestamps: toggle("Show each line's time, and each start and exit", { alias: 't' }),
    sinceMs: field(
      v.number(),
      'a Unix time in milliseconds',
      'Only lines from the last 10m, or from 2026-03-01T09:00 on',
      {
        value: 'TIME',
        reader: { expected: 'a time such as 10m, 2h or 2026-03-01T09:00', read: parseMoment },
      },
    ),
    followUntil: abortSignal('Keep reading until this aborts'),
  },
  events: {
    onOutput: listener<[bytes: Buffer, runtimeId: string]>(
      'Gets the exact bytes of one task, and is waited for',
    ),
    onLines: listener<[lines: TaskLine[], runtimeIds: string[]]>(
      'Gets lines instead, for several tasks, sinceMs or timestamps',
    ),
  },
  run: (input, context) => logs(withLogDefaults(flat(input, context))),
});
