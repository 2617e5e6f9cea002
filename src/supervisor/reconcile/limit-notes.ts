import type { LaunchOrder } from '../../runtime/keeper/protocol.js';
import type { LaunchLimits } from '../../runtime/record.js';
import { recordEvent } from '../../catalog/journal.js';
import type { Site } from '../../catalog/paths.js';
import { describeUnenforcedCpu, describeWatchedMemory } from '../../runtime/observe/limits.js';
import type { Outcome } from './report.js';

/** Says once for the agent which of its limits the kernel does not enforce. */
export function reportUnenforced(limits: LaunchLimits | undefined, outcome: Outcome): void {
  for (const message of [describeWatchedMemory(limits), describeUnenforcedCpu(limits)])
    if (message && !outcome.conditions.some((said) => said.message === message))
      outcome.found('note', null, message);
}

export function recordUnenforced(site: Site, { runtimeId, claim: { agent, limits } }: LaunchOrder): void {
  const message = describeUnenforcedCpu(limits);
  if (message)
    recordEvent(site, { type: 'limit', agent, runtimeId, message, details: { code: 'cpu-not-enforced' } });
}
