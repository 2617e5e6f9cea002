import fs from 'node:fs';
import { execa } from 'execa';
import { errnoOf, errorOf } from '../../base/errors.js';
import { sleep } from '../../base/time.js';
import { scanProcesses } from '../../process/table.js';
import type { Spawn, SpawnPlan } from '../keeper/launch.js';
import { guardLog } from './log-guard.js';

const FIRST_CHECK_MS = 100;
const SLOWEST_CHECK_MS = 10_000;

/** The guards of logs whose task has exited, but may have left children that write on. */
export const lateGuards = new Set<Promise<void>>();

/** A supervisor collects the record within moments, and then no scan is needed. */
async function leftoversEnded({ recordPath, tag }: SpawnPlan): Promise<void> {
  for (let delayMs = FIRST_CHECK_MS; ; delayMs = Math.min(SLOWEST_CHECK_MS, delayMs * 2)) {
    await sleep(delayMs);
    if (errnoOf(errorOf(() => fs.statSync(recordPath))) === 'ENOENT') return;
    const table = scanProcesses();
    if (table.complete && !table.byTag.has(tag)) return;
  }
}

export const spawnExecTask: Spawn = (plan, onExit) => {
  // Only a numeric descriptor goes to the child itself; execa's {file} would pipe through this process.
  // Its types list just the descriptors up to 9.
  const log = fs.openSync(plan.logPath, 'a') as 3;
  try {
    const subprocess = execa(plan.file, plan.args, {
      cwd: plan.cwd,
      env: plan.environment,
      extendEnv: false,
      stdin: 'ignore',
      stdout: log,
      stderr: log,
      detached: true,
      cleanup: false,
      buffer: false,
      reject: false,
    });
    if (subprocess.pid === undefined)
      return subprocess.then((result) => {
        throw new Error(result.code ?? 'the process could not be created');
      });

    const stopGuarding = guardLog(plan.logPath, plan.logLimitBytes);
    subprocess.once('exit', (exitCode, signal) => {
      onExit({ exitCode, signal, error: null });
      const guarding = leftoversEnded(plan).then(() => {
        stopGuarding();
        lateGuards.delete(guarding);
      });
      lateGuards.add(guarding);
    });
    return subprocess.pid;
  } finally {
    fs.closeSync(log);
  }
};
