import fs from 'node:fs';
import { execa } from 'execa';
import type { Spawn } from '../keeper/launch.js';
import { guardLog } from './log-guard.js';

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
      stopGuarding();
      onExit({ exitCode, signal, error: null });
    });
    return subprocess.pid;
  } finally {
    fs.closeSync(log);
  }
};
