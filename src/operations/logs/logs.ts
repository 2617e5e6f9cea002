import * as v from 'valibot';
import { listFolder } from '../../base/files.js';
import { Follower, pollUntil } from '../../base/follow.js';
import type { OnNode } from '../../base/result.js';
import { throwIfAborted } from '../../base/time.js';
import { parseMoment } from '../../base/units.js';
import type { Declarations } from '../../catalog/declarations.js';
import { logPath, logsFolder } from '../../catalog/paths.js';
import { openSite } from '../../catalog/site.js';
import { discover } from '../../runtime/observe/discover.js';
import { findTask, lookUpAgent, severalTasks, taskNotFound } from '../../runtime/observe/lookup.js';
import { clearSeat } from '../../supervisor/mail/succession.js';
import { TASKS } from '../table/common-fields.js';
import { abortSignal, count, field, listener, toggle, type Values } from '../table/fields.js';
import { type Context, defineOperation } from '../table/operation.js';
import { readLines, type TaskLine } from './lines.js';

const DEFAULT_LINES = 200;

const INPUT = {
  tasks: TASKS,
  lines: count(`How many of the last lines (default: ${DEFAULT_LINES}, or all with --since)`, {
    alias: 'n',
  }),
  timestamps: toggle("Show each line's time, and each start and exit", { alias: 't' }),
  sinceMs: field(
    v.pipe(v.number(), v.finite()),
    'a Unix time in milliseconds',
    'Only lines from the last 10m, or from 2026-03-01T09:00 on',
    {
      value: 'TIME',
      reader: { expected: 'a time such as 10m, 2h or 2026-03-01T09:00', read: parseMoment },
    },
  ),
  followUntil: abortSignal('Keep reading until this aborts'),
};

const EVENTS = {
  onOutput: listener<[bytes: Buffer, runtimeId: string]>(
    'Gets the exact bytes of one task, and is waited for',
  ),
  onLines: listener<[lines: TaskLine[], runtimeIds: string[]]>(
    'Gets lines instead, for several tasks, sinceMs or timestamps',
  ),
};

export type LogsInput = Values<typeof INPUT>;
export type LogsContext = Context<typeof EVENTS>;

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
  status: 'ok';
  /** Of the first task, like `path`. */
  runtimeId: string;
  path: string;
  /** The last lines, read as UTF-8. */
  text: string;
  /** Only for several tasks, `--since` or `--timestamps`. */
  lines?: LogLine[];
}

export function lineCountOf({ lines, sinceMs }: LogsInput): number {
  return lines ?? (sinceMs === undefined ? DEFAULT_LINES : Infinity);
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

export default defineOperation({
  summary: 'Print the output of agents, or of their tasks',
  effect: 'reads',
  onCluster: 'coordinated',
  input: INPUT,
  events: EVENTS,

  async run(input, { site, signal, events }): Promise<LogText> {
    const { tasks, sinceMs, timestamps = false, followUntil } = input;
    const declarations = await discover(openSite(site));
    const { catalog } = declarations.site;
    const runtimeIds = [...new Set(tasks.map((name) => findLog(declarations, name)))];
    for (const id of runtimeIds.flatMap((one) => declarations.byRuntimeId.get(one) ?? []))
      clearSeat(declarations, id);
    const [runtimeId = ''] = runtimeIds;
    const path = logPath(catalog, runtimeId);
    const until = followUntil && AbortSignal.any([followUntil, signal]);

    if (runtimeIds.length > 1 || timestamps || sinceMs !== undefined) {
      let lines: LogLine[] = [];
      const choice = { count: lineCountOf(input), sinceMs, withEvents: timestamps };
      await readLines(catalog, runtimeIds, choice, until, async (read) => {
        if (!until) lines = read.map(toLogLine);
        if (read.length > 0) await events.onLines?.(read, runtimeIds);
      });
      throwIfAborted(signal);
      return { status: 'ok', runtimeId, path, text: outputOf(lines), lines };
    }

    const follower = new Follower(path);
    const last = follower.readLast(lineCountOf(input));
    const deliver = async (bytes: Buffer): Promise<void> => {
      if (bytes.length > 0) await events.onOutput?.(bytes, runtimeId);
    };
    await deliver(last);
    if (until) await pollUntil(until, () => deliver(follower.readNew()));
    throwIfAborted(signal);
    return { status: 'ok', runtimeId, path, text: until ? '' : last.toString() };
  },
});
