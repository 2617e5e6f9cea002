import { listFolder } from '../base/files.js';
import { asResult, type Failure } from '../base/result.js';
import type { Declarations } from '../catalog/declarations.js';
import { discover } from '../catalog/discover.js';
import { logPath, logsFolder } from '../catalog/paths.js';
import { openSite, type SiteOptions } from '../catalog/site.js';
import { findTask, severalTasks } from '../observe/find-task.js';
import { lookUpAgent, taskNotFound } from '../observe/lookup.js';
import { Follower, pollUntil } from './follow.js';

export interface LogsOptions extends SiteOptions {
  task: string;
  lines: number;
  /** Gets the exact bytes, and is waited for. */
  onOutput: (bytes: Buffer, runtimeId: string) => Promise<void>;
  /** Keep reading until this aborts. */
  followUntil?: AbortSignal | undefined;
}

export interface LogText {
  schema: 'tenure.logs.v1';
  status: 'ok';
  runtimeId: string;
  path: string;
  /** The last lines, read as UTF-8. */
  text: string;
}

export type LogsResult = LogText | Failure<'tenure.logs.v1'>;

export function logs(options: LogsOptions): Promise<LogsResult> {
  return asResult('tenure.logs.v1', async () => {
    const declarations = await discover(openSite(options));
    const runtimeId = findLog(declarations, options.task);
    const path = logPath(declarations.site.catalog, runtimeId);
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
