import { isManagerStopping, type UserManager } from '../../platform/user-manager.js';

const LAST_WORK_MS = 1000;
/** The signals of one shutdown come in any order, and Node may even tell of a child's exit before an earlier SIGTERM. */
const SAME_SHUTDOWN_MS = 500;

let hasBeenTerminated = false;
const awaitingTermination = new Set<() => void>();

/** At a shutdown SIGTERM comes with the tasks' own, or right after the last has ended. Their exits are not written yet. */
export function outlastTermination(): void {
  process.once('SIGTERM', () => {
    hasBeenTerminated = true;
    for (const onTermination of awaitingTermination) onTermination();
    setTimeout(() => process.kill(process.pid, 'SIGTERM'), LAST_WORK_MS);
  });
}

/** A task that exits with 0 while the machine or the login ends has been told to, and has not finished. */
export function isShuttingDown(manager: UserManager | null | undefined): boolean {
  // systemd ends a task's scope before its keeper's.
  return hasBeenTerminated || (!!manager && isManagerStopping(manager));
}

/** For an exit that may yet turn out to be part of a shutdown. */
export function ifTerminatedSoon(onTermination: () => void): void {
  awaitingTermination.add(onTermination);
  // A keeper that got no CPU meanwhile runs its timers before it reads its signals.
  setTimeout(() => setImmediate(() => awaitingTermination.delete(onTermination)), SAME_SHUTDOWN_MS);
}

export function isAwaitingTermination(): boolean {
  return awaitingTermination.size > 0;
}
