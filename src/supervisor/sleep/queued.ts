import type { Site } from '../../catalog/paths.js';
import { sharedBudgetOf } from '../../runtime/budget/declared.js';
import { dueIn } from '../../runtime/prompts/settling.js';
import { PromptStore } from '../../runtime/prompts/store.js';
import { askToWake, sleepingRecord } from '../../runtime/sleep/sleeping.js';

/** Asks to wake a task that sleeps while its queue has a prompt to type, and its budget has room. Gives whether it did. */
export function wakeForQueue(place: { site: Site; runtimeId: string }): boolean {
  const claim = sleepingRecord(place)?.claim;
  const entries = claim ? new PromptStore(place.site, { busId: claim.agent, task: claim.task }).list() : [];
  if (!claim || dueIn(entries).length === 0) return false;
  return !sharedBudgetOf(place.site, claim.agent)?.isOver && !!askToWake(place, 'its queue');
}
