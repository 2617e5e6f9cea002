import * as v from 'valibot';
import { bootId, isOtherPidSpace, ownPidSpace } from '../../platform/machine.js';
import { isAlive, type ProcessId } from '../../platform/proc.js';

/** A process, noted so that any other can tell later whether it has ended. */
export const SIGHTING = v.object({
  pid: v.number(),
  startTicks: v.number(),
  bootId: v.string(),
  pidNamespace: v.optional(v.string()),
  initStartTicks: v.nullish(v.number()),
});
export type Sighting = v.InferOutput<typeof SIGHTING>;

export function sightingOf({ pid, startTicks }: ProcessId): Sighting {
  return { pid, startTicks, bootId: bootId(), ...ownPidSpace() };
}

/** False if this process cannot tell, as in a sandbox. */
export function hasEnded(sighting: Sighting): boolean {
  return sighting.bootId !== bootId() || (!isOtherPidSpace(sighting) && !isAlive(sighting));
}
