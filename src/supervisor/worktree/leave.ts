import type { Site } from '../../catalog/paths.js';
import { releasePorts } from '../../catalog/ports.js';
import { markLeft } from '../../catalog/worktrees.js';
import type { Agent } from '../../spec/types.js';

export interface LeavingSpec {
  agent: Agent;
  path: string;
  bytes: Buffer;
}

/** For an agent whose spec is about to go, or has gone. Its ports stay while a `teardown` may still need them. */
export function leaveWorktree(site: Site, busId: string, spec?: LeavingSpec): void {
  const isNeeded = spec && (spec.agent.teardown ?? spec.agent.check) !== undefined;
  const kept = isNeeded ? { path: spec.path, text: spec.bytes.toString() } : null;
  if (!markLeft(site, busId, { spec: kept, hasTeardown: spec?.agent.teardown !== undefined }))
    releasePorts(site, busId);
}
