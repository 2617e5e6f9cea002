import { tolerate } from '../base/errors.js';
import type { FirstSignal } from '../spec/types.js';
import { type ProcessId, readStat } from './proc.js';

export type StopSignal = FirstSignal | 'SIGKILL';

/** Signals the process only if its pid still names it. False if it is gone. */
export function signalProcess(target: ProcessId, signal: StopSignal | 'SIGSTOP'): boolean {
  const stat = readStat(target.pid);
  if (stat === undefined || stat.isDead || stat.startTicks !== target.startTicks) return false;
  const sent = tolerate(['ESRCH'], () => process.kill(target.pid, signal)) ?? false;
  // A paused process could not act on the signal before its grace ran out.
  if (sent && signal !== 'SIGKILL' && signal !== 'SIGSTOP' && stat.state === 'T')
    tolerate(['ESRCH'], () => process.kill(target.pid, 'SIGCONT'));
  return sent;
}
