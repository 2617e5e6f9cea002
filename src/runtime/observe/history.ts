import fs from 'node:fs';
import * as v from 'valibot';
import { ifPresent, messageOf } from '../../base/errors.js';
import { listFolder, replaceFile } from '../../base/files.js';
import { openChoice, StoredFormat } from '../../base/json.js';
import { hostPath, lastLookPath, lastViewerPath, type Site } from '../../catalog/paths.js';
import { EXIT_CAUSE, EXIT_FIELDS, type ExplainedExit } from '../exit.js';
import type { Launch } from '../judge.js';
import type { HoldCode } from './hold.js';

const SUFFIX = '.json';

export interface LastExit extends ExplainedExit {
  /** ISO 8601; null if the exit went unrecorded. */
  at: string | null;
}

/** What is remembered of a task from one launch to the next. */
const HISTORY = v.object({
  agent: v.string(),
  restarts: v.optional(v.number(), 0),
  /** When the restarts that count against the policy were made. */
  attemptsAtMs: v.array(v.number()),
  /** How many restarts in a row followed a short run. Kept only for a policy with `backoff`. */
  streak: v.optional(v.number()),
  /** The ended launch whose restart has been counted, so that a crash cannot count it twice. */
  countedTag: v.nullish(v.string(), null),
  parkedTag: v.nullish(v.string(), null),
  lastExit: v.nullish(v.object({ at: v.nullable(v.string()), ...EXIT_FIELDS, cause: EXIT_CAUSE }), null),
  /** When a stop took the last launch's record away, which may be before its keeper has recorded the exit. */
  clearedAtMs: v.optional(v.number()),
  /** Why the last launch was held, for readers who lack the supervisor's environment. */
  hold: v.nullish(
    v.object({ code: openChoice<HoldCode>(), message: v.string(), specSha256: v.string() }),
    null,
  ),
  /** Only for a setup. It is not tried again while the spec gives it this fingerprint. */
  failedSetup: v.optional(v.object({ fingerprint: v.string(), message: v.string() })),
});
export type History = v.InferOutput<typeof HISTORY>;

const FORMAT = new StoredFormat(1, HISTORY);

export type HistoryRead = History | { unreadable: string };

export function emptyHistory(agent: string): History {
  return v.parse(HISTORY, { agent, attemptsAtMs: [] });
}

export function lastExitOf({ record: { exited, stopping } }: Launch): LastExit {
  const { at = null, exitCode = null, signal = null, error = null } = exited ?? {};
  const cause = stopping[0]?.reason === 'memory-limit' ? 'memory-limit' : exited?.cause;
  return { at, exitCode, signal, error, ...(cause && { cause }) };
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
      const stored = FORMAT.read(historyPath(site, runtimeId));
      // Only a power cut damages this file. Holding the task for it would need a manual repair,
      // so its count starts again instead.
      if (typeof stored !== 'string') histories.set(runtimeId, stored);
    } catch (error) {
      histories.set(runtimeId, { unreadable: messageOf(error) });
    }
  }
  return histories;
}

export function writeHistory(site: Site, runtimeId: string, history: History): void {
  replaceFile(historyPath(site, runtimeId), FORMAT.encode(history), {
    stagingFolder: hostPath(site, 'staging'),
  });
}

/** For a task that will not be launched again. */
export function removeHistory(site: Site, runtimeId: string): void {
  ifPresent(() => fs.unlinkSync(lastViewerPath(site, runtimeId)));
  ifPresent(() => fs.unlinkSync(lastLookPath(site, runtimeId)));
  ifPresent(() => fs.unlinkSync(historyPath(site, runtimeId)));
}

function historyPath(site: Site, runtimeId: string): string {
  return hostPath(site, 'history', `${runtimeId}${SUFFIX}`);
}
