import { spawnSync } from 'node:child_process';
import { hasSpareDescriptors, Shortage } from '../base/shortage.js';

const PATIENCE_MS = 10_000;
// Node's threads, and a task. Without them it hangs at its start, or dies later.
const PROCESSES_FOR_A_KEEPER = 16;

/** Throws unless this process could start a keeper now. */
export function requireRoomForKeeper(): void {
  if (!hasSpareDescriptors()) throw new Shortage('too few file descriptors are free; see: prlimit --nofile');
  requireSpareProcesses(PROCESSES_FOR_A_KEEPER);
}

/** Throws unless `count` more processes or threads can run at once. Several limits bear on that, so it tries. */
export function requireSpareProcesses(count: number): void {
  const nested = `${'('.repeat(count - 1)}:${'; :)'.repeat(count - 1)}; :`.replaceAll('(', '( ');
  // bash goes on trying after it has complained, and a complaint overflows the buffer.
  const { status, error, stderr } = spawnSync('/bin/sh', ['-c', nested], {
    env: {},
    stdio: ['ignore', 'ignore', 'pipe'],
    maxBuffer: 1,
    timeout: PATIENCE_MS,
  });
  if (status === 0 && !error && stderr.length === 0) return;
  throw new Shortage('no more processes can be started; see: prlimit --nproc --nofile');
}
