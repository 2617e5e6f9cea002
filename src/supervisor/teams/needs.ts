import type { JournalEvent } from '../../catalog/journal.js';
import { type HoldCode, isFault } from '../../runtime/observe/hold.js';

/** Something that keeps an agent from going on. The journal may speak of it many times, as each new supervisor does of a hold. */
export interface Need {
  first: JournalEvent;
  last: JournalEvent;
}

/** Finds the needs that still stand. It must be given every event, in order. */
export class Needs {
  private readonly byBusId = new Map<string, Map<string, Need>>();

  of(busId: string): Need[] {
    return [...(this.byBusId.get(busId)?.values() ?? [])];
  }

  take(event: JournalEvent): void {
    const { type, agent, runtimeId, details } = event;
    if (agent === null) return;
    if (type === 'unpublish' || type === 'suspend') return void this.byBusId.delete(agent);
    const needs = this.byBusId.get(agent) ?? new Map<string, Need>();
    const end = (...types: string[]): void => types.forEach((one) => needs.delete(`${one} ${runtimeId}`));
    if (type === 'launch') end('activity', 'hold');
    if (type === 'exit' || (type === 'activity' && details.state !== 'blocked')) end('activity');
    if (details.state === 'working') end('budget');
    if (isNeed(event)) {
      const known = needs.get(`${type} ${runtimeId}`);
      needs.set(`${type} ${runtimeId}`, {
        first: known && isSame(known.last, event) ? known.first : event,
        last: event,
      });
    }
    if (needs.size > 0) this.byBusId.set(agent, needs);
    else this.byBusId.delete(agent);
  }
}

function isNeed({ type, details }: JournalEvent): boolean {
  const code = details.code as HoldCode;
  // A budget has an event of its own.
  if (type === 'hold') return code === 'finished' || (code !== 'over-budget' && isFault({ code }));
  return type === 'budget' || (type === 'activity' && details.state === 'blocked');
}

/** A dialog may get its id and its words a moment after its state. */
function isSame({ type, details: before }: JournalEvent, { details: now }: JournalEvent): boolean {
  if (type === 'activity') return before.dialogId === undefined || before.request === now.request;
  return type === 'hold' && before.code === now.code;
}
