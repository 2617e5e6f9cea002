import { spawnSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import type { UserManager } from '../../platform/user-manager.js';

const LAST_WORK_MS = 1000;
const ANSWER_PATIENCE_MS = 2000;

let hasBeenTerminated = false;

/** At a shutdown SIGTERM comes with the tasks' own, or right after the last has ended. Their exits are not written yet. */
export function outlastTermination(): void {
  process.once('SIGTERM', () => {
    hasBeenTerminated = true;
    setTimeout(() => process.kill(process.pid, 'SIGTERM'), LAST_WORK_MS);
  });
}

/** A task that exits with 0 while the machine or the login ends has been told to, and has not finished. */
export function isShuttingDown(manager: UserManager | null | undefined): boolean {
  if (hasBeenTerminated || !manager) return hasBeenTerminated;
  // systemd ends a task's scope before its keeper's.
  const { stdout } = spawnSync(
    join(dirname(manager.systemdRun), 'systemctl'),
    ['--user', 'is-system-running'],
    {
      env: { XDG_RUNTIME_DIR: manager.runtimeFolder },
      encoding: 'utf8',
      timeout: ANSWER_PATIENCE_MS,
    },
  );
  return stdout === 'stopping\n';
}
