import fs from 'node:fs';
import { dirname } from 'node:path';
import { TenureError, tolerate } from '../base/errors.js';
import type { Limits } from '../spec/types.js';
import { REMOVED, sliceFolder } from './scopes.js';
import { systemctlOf, type UserManager } from './user-manager.js';

/* The scopes of an agent with limits share a slice of their own. The limits are set on that, so they hold for the sum. */

const PATIENCE_MS = 20_000;

/** systemd reads the dash as "inside tenure.slice". */
export function agentSlice(mark: string): string {
  return `tenure-${mark}.slice`;
}

export function ownSliceFolder(slice: string): string {
  return `${sliceFolder(process.geteuid?.() ?? 0)}/${slice}`;
}

/** Gives those that the kernel will enforce: systemd takes a limit without a word even if it lacks the controller. */
export async function limitSlice(
  manager: UserManager,
  slice: string,
  { memoryBytes, cpu }: Limits,
): Promise<('memory' | 'cpu')[]> {
  const properties = [
    `MemoryMax=${memoryBytes ?? 'infinity'}`,
    // Else it would go on growing, into swap.
    `MemorySwapMax=${memoryBytes === undefined ? 'infinity' : 0}`,
    `CPUQuota=${cpu === undefined ? '' : `${Math.round(cpu * 100)}%`}`,
  ];
  const { execa } = await import('execa');
  const { failed, stderr, shortMessage } = await execa(
    systemctlOf(manager),
    ['--user', 'set-property', '--runtime', slice, ...properties],
    {
      env: { XDG_RUNTIME_DIR: manager.runtimeFolder },
      extendEnv: false,
      stdin: 'ignore',
      timeout: PATIENCE_MS,
      reject: false,
    },
  );
  if (failed) throw new TenureError('io', stderr || (shortMessage ?? ''));
  const managerFolder = dirname(dirname(ownSliceFolder(slice)));
  const delegated = fs.readFileSync(`${managerFolder}/cgroup.controllers`, 'utf8').split(/\s+/);
  return (['memory', 'cpu'] as const).filter((controller) => delegated.includes(controller));
}

/** How many processes in and below this cgroup the kernel has killed for lack of memory. None if it is gone. */
export function countMemoryKills(folder: string): number {
  const events = tolerate(REMOVED, () => fs.readFileSync(`${folder}/memory.events`, 'utf8'));
  return Number(/^oom_kill (\d+)/m.exec(events ?? '')?.[1] ?? 0);
}
