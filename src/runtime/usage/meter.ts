import type { Site } from '../../catalog/paths.js';
import { catchUp, orGap } from './catch-up.js';
import { type Entry, Ledger } from './ledger.js';
import { accountStart } from './succession.js';

export interface Spending {
  /** Oldest first, each once. `tokens` is uncached input and output. */
  responses: { atMs: number; tokens: number }[];
  /** Why some of it is not known. Null if `responses` is whole. */
  unknown: string | null;
}

/** What one agent has spent. It keeps its place, so that asking again costs little. */
export class UsageMeter {
  private readonly ledger: Ledger;
  private readonly helpersLedger: Ledger;

  constructor(
    private readonly site: Site,
    private readonly busId: string,
  ) {
    this.ledger = new Ledger(site, busId);
    this.helpersLedger = new Ledger(site, busId, 'helpers');
  }

  /** Of every agent that has had the name. A failed read is a gap among them. */
  entriesSince(sinceMs: number): Entry[] {
    const doubts = catchUp(this.site, this.busId).filter(({ atMs }) => atMs >= sinceMs);
    return [...orGap(0, () => this.ledger.entriesSince(sinceMs)), ...doubts];
  }

  /** Of the present agent, and of those that were below it. */
  spentSince(sinceMs: number): Spending {
    const entries = orGap(0, () => {
      const fromMs = Math.max(sinceMs, accountStart(this.site, this.busId));
      return [...this.entriesSince(fromMs), ...this.helpersLedger.entriesSince(fromMs)];
    });
    // Else no agent from before an upgrade could ever be given a budget.
    const gaps = entries
      .filter((entry) => entry.type === 'gap')
      .filter(({ cause }) => cause !== 'earlier-release');
    const responses = entries
      .flatMap((entry) =>
        entry.type === 'gap' ? [] : { atMs: entry.atMs, tokens: entry.input + entry.output },
      )
      .filter(({ tokens }) => tokens > 0);
    return { responses: responses.sort((a, b) => a.atMs - b.atMs), unknown: gaps[0]?.message ?? null };
  }
}
