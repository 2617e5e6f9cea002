import { execa } from 'execa';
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
  // Only a numeric descriptor goes to the child itself. execa's types list just those up to 9.
  const output = end.fd as 3;
  let isRunning = false;
  try {
    const reader = new PipeReader(pipe, plan.log, () => end.keepBlocking());
    onReader(reader);
    const subprocess = execa(plan.file, plan.args, {
      cwd: plan.cwd,
      env: plan.environment,
      extendEnv: false,
      stdin: 'ignore',
      stdout: output,
      stderr: output,
      detached: true,
      cleanup: false,
      buffer: false,
      reject: false,
    });
    if (subprocess.pid === undefined)
      return subprocess.then((result) => {
        throw new Error(result.code ?? 'the process could not be created');
      });

    isRunning = true;
    subprocess.once('exit', (exitCode, signal) => {
      end.close();
      reader.catchUp();
      onExit({ exitCode, signal, error: null });
    });
    return subprocess.pid;
  } finally {
    if (!isRunning) end.close();
  }
}
