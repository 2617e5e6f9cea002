import { formatSize } from '../../base/units.js';
import type { LaunchLimits } from '../record.js';

/** The memory limit that is left to the supervisor, if there is one. */
export function watchedMemoryBytes(limits: LaunchLimits | undefined): number | null {
  return limits && !limits.inKernel.includes('memory') ? limits.memoryBytes : null;
}

export function describeWatchedMemory(limits: LaunchLimits | undefined): string | null {
  const bytes = watchedMemoryBytes(limits);
  if (!limits || bytes === null) return null;
  return `its memory limit of ${formatSize(bytes)} holds only while a supervisor stays up, since ${lack(limits, 'memory')}`;
}

export function describeUnenforcedCpu(limits: LaunchLimits | undefined): string | null {
  if (!limits || limits.cpu === null || limits.inKernel.includes('cpu')) return null;
  return `its CPU limit of ${limits.cpu} is not enforced, since ${lack(limits, 'cpu')}`;
}

function lack({ slice }: LaunchLimits, controller: string): string {
  return slice === null
    ? 'it has no cgroup'
    : `systemd does not delegate the ${controller} controller to this user`;
}
