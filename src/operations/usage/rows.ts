import { addTo } from '../../base/groups.js';
import type { Spent } from '../../runtime/usage/ledger.js';
import type { Account, Doubt } from './accounts.js';
import { nameOfDay, startOfDay } from './days.js';
import { figuresOf, type UsageFigures } from './figures.js';

export type Grouping = 'agent' | 'day' | 'model';

/** It has the one field that the rows are grouped by. */
export interface UsageRow extends UsageFigures {
  /** A bus id. */
  agent?: string;
  /** The local date. Null in a last row for what is unknown. */
  day?: string | null;
  /** Null in a last row for what is unknown, and where the program does not say. */
  model?: string | null;
}

export function rowsOf(accounts: Account[], by: Grouping, sinceMs: number): UsageRow[] {
  if (by === 'agent')
    return accounts.map(({ busId, spent, doubts }) => ({
      agent: busId,
      ...figuresOf(spent, sinceMs, doubts[0]?.message),
    }));

  const doubts = accounts.flatMap((account) => account.doubts);
  // An agent that is not measured at all is in the last row alone, or it would blank all the others.
  const gaps = doubts.filter(({ cause }) => cause !== 'no-adapter');
  const spent = accounts.flatMap((account) => account.spent);
  const rows = by === 'day' ? dayRows(spent, gaps, sinceMs) : modelRows(spent, gaps, sinceMs);
  return doubts[0] ? [...rows, { [by]: null, ...figuresOf([], sinceMs, doubts[0].message) }] : rows;
}

function dayRows(spent: Spent[], gaps: Doubt[], sinceMs: number): UsageRow[] {
  const days = new Map<number, Spent[]>();
  for (const entry of spent) addTo(days, startOfDay(entry.atMs), entry);
  return [...days]
    .sort(([a], [b]) => a - b)
    .map(([startMs, ofDay]) => {
      const gap = gaps.find(({ fromMs, atMs }) => atMs >= startMs && fromMs < startOfDay(startMs, 1));
      return { day: nameOfDay(startMs), ...figuresOf(ofDay, Math.max(startMs, sinceMs), gap?.message) };
    });
}

function modelRows(spent: Spent[], gaps: Doubt[], sinceMs: number): UsageRow[] {
  const models = new Map<string | null, Spent[]>();
  for (const entry of spent) addTo(models, entry.model, entry);
  return [...models]
    .sort(([a], [b]) => (a === null ? 1 : b === null ? -1 : a.localeCompare(b)))
    .map(([model, ofModel]) => ({ model, ...figuresOf(ofModel, sinceMs, gaps[0]?.message) }));
}
