import fs from 'node:fs';
import type { Exit } from '../backends/exit.js';
import type { Launch } from '../backends/judge.js';
import { ifPresent, messageOf } from '../base/errors.js';
import { listFolder, readVersioned, replaceFile } from '../base/files.js';
import { hostPath, type Site } from '../catalog/paths.js';
import type { Hold } from './hold.js';

const FORMAT_VERSION = 1;
const SUFFIX = '.json';

export interface LastExit extends Exit {
  /** ISO 8601; null if the exit went unrecorded. */
  at: string | null;
}

/** What is remembered of a task from one launch to the next. */
export interface History {
  agent: string;
  restarts: number;
  /** When the restarts that count against the policy were made. */
  attemptsAtMs: number[];
  /** The ended launch whose restart has been counted, so that a crash cannot count it twice. */
  countedTag: string | null;
  parkedTag: string | null;
  lastExit: LastExit | null;
  /** Why the launch gate last said no, for readers who lack the supervisor's environment. */
  hold: (Hold & { specSha256: string }) | null;
}

export type HistoryRead = History | { unreadable: string };

export function emptyHistory(agent: string): History {
  return {
    agent,
    restarts: 0,
    attemptsAtMs: [],
    countedTag: null,
    parkedTag: null,
    lastExit: null,
    hold: null,
  };
}

export function lastExitOf({ record: { exited } }: Launch): LastExit {
  const { at = null, exitCode = null, signal = null, error = null } = exited ?? {};
  return { at, exitCode, signal, error };
}

export function readHistories(site: Site, runtimeIds?: Iterable<string>): Map<string, HistoryRead> {
  const ids =
    runtimeIds ??
    listFolder(hostPath(site, 'history'))
      .filter((name) => name.endsWith(SUFFIX))
      .map((name) => name.slice(0, -SUFFIX.length));
  const histories = new Map<string, HistoryRead>();
  for (const runtimeId of ids) {
    try {
      const stored = readVersioned<History>(historyPath(site, runtimeId), FORMAT_VERSION);
      // Only a power cut damages this file. Holding the task for it would need a manual repair,
      // so its count starts again instead.
      if (
        typeof stored !== 'string' &&
        typeof stored.agent === 'string' &&
        Array.isArray(stored.attemptsAtMs)
      )
        histories.set(runtimeId, { ...emptyHistory(stored.agent), ...stored });
    } catch (error) {
      histories.set(runtimeId, { unreadable: messageOf(error) });
    }
  }
  return histories;
}

export function writeHistory(site: Site, runtimeId: string, history: History): void {
  replaceFile(historyPath(site, runtimeId), `${JSON.stringify({ version: FORMAT_VERSION, ...history })}\n`, {
    stagingFolder: hostPath(site, 'staging'),
  });
}

export function removeHistory(site: Site, runtimeId: string): void {
  ifPresent(() => fs.unlinkSync(historyPath(site, runtimeId)));
}

function historyPath(site: Site, runtimeId: string): string {
  return hostPath(site, 'history', `${runtimeId}${SUFFIX}`);
}
