import { readStat } from './proc.js';

/** Whether this is the name of one of tenure's temporary files, and its writer is gone. */
export function isAbandonedTemporary(name: string): boolean {
  const pid = /^\.tenure-(\d+)-[0-9a-f]+\.tmp$/.exec(name)?.[1];
  return pid !== undefined && (readStat(Number(pid))?.isDead ?? true);
}
