import { type Facts, NO_FACTS, type Problem } from '../../operations/status/state.js';
import { type Entry, whyBroken } from '../store/entry.js';

/* The facts of an agent's state when no node gives them. */

export const NOT_TAKEN_UP = 'its node has not taken it up yet';

/** `notice` is the first thing that the servers have against it, and `silence` why its node gave no row. */
export function unseenFacts(entry: Entry, notice: Problem | undefined, silence: string): Facts {
  const { agent, node } = entry;
  const unplaced = !node && agent?.desiredState === 'running' ? notice : undefined;
  return {
    ...NO_FACTS,
    desiredState: agent?.desiredState ?? null,
    reason: agent?.desiredStateReason ?? null,
    trouble: agent ? (unplaced ?? null) : { code: 'broken', message: whyBroken(entry) },
    doubt: node ? silence : null,
  };
}

/** A name that has a damaged variable, or a job and no variable, may still have tasks. */
export function remnantFacts({ code, message }: Problem): Facts {
  return { ...NO_FACTS, trouble: { code, message }, doubt: message };
}
