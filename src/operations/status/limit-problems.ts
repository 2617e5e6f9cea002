import { describeExit } from '../../runtime/exit.js';
import type { Launch } from '../../runtime/judge.js';
import { describeUnenforcedCpu } from '../../runtime/observe/limits.js';
import type { ObservedAgent } from '../../runtime/observe/observation.js';
import { countMemoryKills } from '../../platform/slices.js';
import type { Problem } from './state.js';
import type { TaskRow } from './task-rows.js';

/** Where an agent has run into its limits, and which of them nothing enforces. */
export function limitProblems({ launches }: ObservedAgent, rows: TaskRow[]): Problem[] {
  const running = launches.filter(({ state }) => state === 'running');
  const overMemory = [
    ...rows.flatMap(({ runtimeId, lastExit }) =>
      lastExit?.cause ? `${runtimeId}: last ${describeExit(lastExit)}` : [],
    ),
    ...running
      .filter(hasLostChild)
      .map(({ record }) => `${record.runtimeId}: the kernel has killed a process of it at the memory limit`),
  ];
  const unenforced = new Set(
    running.flatMap(({ record }) => describeUnenforcedCpu(record.claim?.limits) ?? []),
  );
  return [
    ...overMemory.map((message) => ({ code: 'memory-limit', message })),
    ...[...unenforced].map((message) => ({ code: 'cpu-not-enforced', message })),
  ];
}

function hasLostChild({ record, members }: Launch): boolean {
  const scope = record.claim?.limits?.memoryBytes ? members.find((member) => member.scope)?.scope : undefined;
  return scope !== undefined && countMemoryKills(scope.path) > 0;
}
