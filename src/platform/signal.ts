import { errorOf, tolerate } from '../base/errors.js';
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

const PAUSE_PATIENCE_MS = 250;

/** Gives those that it could signal. Until a process has really paused, a deadly signal would still end it. */
export function pauseProcesses<Target extends ProcessId>(targets: Target[]): Target[] {
  const paused = targets.filter((target) => !errorOf(() => signalProcess(target, 'SIGSTOP')));
  const isAwake = ({ pid }: ProcessId): boolean => !'TtZX'.includes(readStat(pid)?.state ?? 'X');
  for (
    const untilMs = performance.now() + PAUSE_PATIENCE_MS;
    paused.some(isAwake) && performance.now() < untilMs;
  )
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 0.2);
  return paused;
}
