import { spawn } from 'node:child_process';
import { errnoOf } from '../../base/errors.js';
import type { OnExit, SpawnPlan } from '../keeper/launch.js';
import { PipeReader, WritingEnd } from './pipes.js';

/** `onReader` is told of the pipe's reader, which lasts as long as any child of the task can write. */
export function spawnExecTask(
  plan: SpawnPlan,
  pipe: string,
  onReader: (reader: PipeReader) => void,
  onExit: OnExit,
): number | Promise<never> {
  const end = new WritingEnd(pipe);
  let isRunning = false;
  try {
    const reader = new PipeReader(pipe, plan.log, () => end.keepBlocking());
    onReader(reader);
    // Not execa: it adds half to the cost of a launch, and keeps streams and promises for as long as the task runs.
    const subprocess = spawn(plan.file, plan.args, {
      cwd: plan.claim.cwd,
      env: plan.environment,
      stdio: ['ignore', end.fd, end.fd],
      detached: true,
    });
    if (subprocess.pid === undefined)
      return new Promise((_, reject) => subprocess.once('error', (error) => reject(toSpawnFailure(error))));

    isRunning = true;
    subprocess.once('exit', (exitCode, signal) => {
      end.close();
      reader.catchUp();
      onExit({ exitCode, signal, error: null });
    });
    return subprocess.pid;
  } catch (error) {
    throw toSpawnFailure(error);
  } finally {
    if (!isRunning) end.close();
  }
}

/** Node throws some of these and emits others. Its message would name prlimit, and not the task's program. */
function toSpawnFailure(error: unknown): Error {
  const isOfSpawn = (error as NodeJS.ErrnoException).syscall?.startsWith('spawn');
  return isOfSpawn ? Object.assign(new Error(errnoOf(error)), { code: errnoOf(error) }) : (error as Error);
}
