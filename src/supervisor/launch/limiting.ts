import type { LaunchLimits } from '../../runtime/record.js';
import { messageOf } from '../../base/errors.js';
import type { Site } from '../../catalog/paths.js';
import type { GateHold } from '../../runtime/observe/hold.js';
import { folderIdentity, markOf } from '../../platform/marks.js';
import { agentSlice, limitSlice } from '../../platform/slices.js';
import type { UserManager } from '../../platform/user-manager.js';
import type { Limits } from '../../spec/types.js';

/** Hands the limits to the kernel where there is a cgroup, and gives what the launch's record says of them. */
export async function applyLimits(
  site: Site,
  busId: string,
  limits: Limits,
  manager: UserManager | null,
): Promise<LaunchLimits | { hold: GateHold }> {
  const asked = { memoryBytes: limits.memoryBytes ?? null, cpu: limits.cpu ?? null };
  if (!manager) return { ...asked, slice: null, inKernel: [] };
  try {
    const slice = agentSlice(markOf(folderIdentity(site.catalog), busId));
    return { ...asked, slice, inKernel: await limitSlice(manager, slice, limits) };
  } catch (error) {
    return { hold: { code: 'io', message: `its limits cannot be set: ${messageOf(error)}` } };
  }
}
