import type { ProcessId } from '../platform/proc.js';
import type { ProcessTable } from '../platform/table.js';
import type { TaskKind } from '../spec/types.js';
import type { Launch } from './judge.js';
import type { LaunchRecord } from './record.js';

/** What differs between the ways of running a task. Launching, stopping and collecting are shared. */
export interface Backend {
  kind: TaskKind;
  /** The built file that its keeper runs. */
  keeperFile: string;
  tasksPerKeeper: number;
  judge(record: LaunchRecord, table: ProcessTable, remembered: ProcessId[]): Launch;
}
