import type { ProcessId } from '../platform/proc.js';
import { ProcessTable } from '../platform/table.js';
import type { TaskKind } from '../spec/types.js';
import type { Backend } from './backend.js';
import { execBackend } from './exec/backend.js';
import { judgeRecord, type Launch } from './judge.js';
import { ptyBackend } from './pty/backend.js';
import type { LaunchRecord } from './record.js';

export const BACKENDS: Record<TaskKind, Backend> = { pty: ptyBackend, exec: execBackend };

export function judgeLaunch(record: LaunchRecord, table: ProcessTable, remembered: ProcessId[]): Launch {
  return record.claim
    ? BACKENDS[record.claim.kind].judge(record, table, remembered)
    : judgeRecord(record, table, remembered);
}
