import { recordEvent } from '../../catalog/journal.js';
import type { Site } from '../../catalog/paths.js';
import type { Change, Outcome } from './report.js';

function keyOf({ type, runtimeId, message }: Change): string {
  return `${type} ${runtimeId} ${message}`;
}

/** Passes on each event, and each condition when it first appears. */
export class Reporter {
  private readonly known = new Map<string, Set<string>>();

  constructor(
    private readonly site: Site,
    private readonly onChange: (change: Change) => void,
  ) {}

  /** `subject` names what `outcome` gives the whole condition of. */
  report(subject: string, { events, conditions, implied }: Outcome): void {
    const known = this.known.get(subject);
    for (const event of events) this.onChange(event);
    for (const condition of conditions) {
      if (known?.has(keyOf(condition))) continue;
      this.onChange(condition);
      const { holdCode: code, agent, runtimeId, message } = condition;
      if (code) recordEvent(this.site, { type: 'hold', agent, runtimeId, message, details: { code } });
    }
    this.known.set(subject, new Set([...conditions, ...implied].map(keyOf)));
  }

  forget(subject: string): void {
    this.known.delete(subject);
  }
}
