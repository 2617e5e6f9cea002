import { spawnSync } from 'node:child_process';
import { hasSpareDescriptors } from '../base/shortage.js';

const PATIENCE_MS = 10_000;
// Node's threads, and a task. Without them it hangs at its start, or dies later.
const PROCESSES_FOR_A_KEEPER = 16;

/** Why this process could not start a keeper now, if it could not. */
export function whyNoRoomForKeeper(): string | undefined {
  if (!hasSpareDescriptors()) return 'too few file descriptors are free; see: prlimit --nofile';
  return whyNoRoomForProcesses(PROCESSES_FOR_A_KEEPER);
}

/** The same for `count` more processes or threads at once. Several limits bear on that, so it tries. */
export function whyNoRoomForProcesses(count: number): string | undefined {
  const nested = `${'('.repeat(count - 1)}:${'; :)'.repeat(count - 1)}; :`.replaceAll('(', '( ');
  // bash goes on trying after it has complained, and a complaint overflows the buffer.
  const { status, error, stderr } = spawnSync('/bin/sh', ['-c', nested], {
    env: {},
    stdio: ['ignore', 'ignore', 'pipe'],
    maxBuffer: 1,
    timeout: PATIENCE_MS,
  });
  if (status === 0 && !error && stderr.length === 0) return undefined;
  return 'no more processes can be started; see: prlimit --nproc --nofile';
}
