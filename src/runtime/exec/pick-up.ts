import { bestEffort, ifPresent } from '../../base/errors.js';
import { logPath, pipePath } from '../../catalog/paths.js';
import { describeExit } from '../exit.js';
import type { KeeperIdentity } from '../keeper/launch.js';
import type { RequestBody } from '../keeper/protocol.js';
import { TaskLog } from '../log/task-log.js';
import { appendToRecord, readRecord, recordPath } from '../record-store.js';
import { PipeReader } from './pipes.js';

/** Reads the pipe of a task whose keeper has gone. Undefined if another keeper came first, or nothing is left. */
export function pickUp(
  { site, keeperTag }: KeeperIdentity,
  { runtimeId, tag, after }: RequestBody<'pick-up'>,
): PipeReader | undefined {
  // Two readers would mix up the order. On a full disk that is better than a task that waits.
  const line = { type: 'picked-up', at: new Date().toISOString(), keeperTag, after } as const;
  bestEffort(() => appendToRecord(recordPath(site, runtimeId, tag), line));
  const record = readRecord(site, runtimeId, tag);
  if (!record?.claim || (record.readerTag !== keeperTag && record.readerTag !== after)) return undefined;

  const log = new TaskLog(logPath(site.catalog, runtimeId), record.claim.logLimitBytes);
  const reader = ifPresent(() => new PipeReader(pipePath(site, tag), log));
  reader?.catchUp();
  if (!record.exited)
    void reader?.ended.then(() => log.note(describeExit({ exitCode: null, signal: null, error: null })));
  return reader;
}
