import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { errnoOf, ifPresent, TenureError } from '../base/errors.js';
import { throwIfAborted } from '../base/time.js';

/**
 * Runs `work` under the kernel's lock on a folder. Unlike a lock file, it ends with its holder and never before.
 * A child that is given `lock`, which is a descriptor, holds it too. `prepare` makes a folder that may be missing.
 */
export async function withFolderLock<T>(
  folder: string,
  { signal, prepare }: { signal: AbortSignal; prepare?: () => void },
  work: (lock: number) => Promise<T>,
): Promise<T> {
  for (;;) {
    prepare?.();
    const lock = prepare ? ifPresent(() => fs.openSync(folder, 'r')) : fs.openSync(folder, 'r');
    if (lock === undefined) continue;
    try {
      await take(lock, folder, signal);
      // The holder before this one may have removed the folder.
      if (ifPresent(() => fs.statSync(folder))?.ino === fs.fstatSync(lock).ino) return await work(lock);
    } finally {
      fs.closeSync(lock);
    }
  }
}

async function take(lock: number, folder: string, signal: AbortSignal): Promise<void> {
  const env = { PATH: `/usr/bin:/bin:${process.env.PATH ?? ''}` };
  const child = spawn('flock', ['3'], { stdio: ['ignore', 'ignore', 'ignore', lock], signal, env, cwd: '/' });
  try {
    const [code] = (await once(child, 'exit')) as [number | null];
    if (code !== 0) throw new TenureError('io', `${folder} cannot be locked.`);
  } catch (error) {
    throwIfAborted(signal);
    if (errnoOf(error) !== 'ENOENT') throw error;
    throw new TenureError('not-found', 'flock is needed here; install util-linux.');
  }
}
