import { writerOfTemporary } from '../base/files.js';
import { readStat } from './proc.js';

/** Whether this is the name of one of tenure's temporary files, and its writer is gone. */
export function isAbandonedTemporary(name: string): boolean {
  const pid = writerOfTemporary(name);
  return pid !== undefined && (readStat(pid)?.isDead ?? true);
}
