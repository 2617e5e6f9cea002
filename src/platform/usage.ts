import { tolerate } from '../base/errors.js';
import { type ProcessStat, readProcessFile } from './proc.js';

/** Proportional memory, so that a tree's sum counts shared pages once; resident memory where that is private. */
export function memoryBytes({ pid }: ProcessStat): number {
  const rollup = tolerate(['EACCES', 'EPERM'], () => readProcessFile(pid, 'smaps_rollup'));
  const kibibytes = /^(?:Pss|VmRSS):\s+(\d+)/m.exec(rollup ?? readProcessFile(pid, 'status') ?? '')?.[1];
  return Number(kibibytes ?? 0) * 1024;
}

/** Shared pages count in full. */
export function residentBytes({ pid }: ProcessStat): number {
  return Number(/^VmRSS:\s+(\d+)/m.exec(readProcessFile(pid, 'status') ?? '')?.[1] ?? 0) * 1024;
}
