import { addTo } from '../../base/groups.js';
import type { Spent } from '../../runtime/usage/ledger.js';

export interface TokenCounts {
  /** Not read from the cache. */
  inputTokens: number;
  cachedInputTokens: number;
  outputTokens: number;
}

/** The counts are null if any part of them is unknown. */
export interface UsageFigures {
  /** Not read from the cache. */
  inputTokens: number | null;
  cachedInputTokens: number | null;
  outputTokens: number | null;
  /** Null unless the program has recorded the cost of all these tokens, and of no others. */
  costUsd: number | null;
  /** Why the counts are null. */
  unknown: string | null;
  /** Only where the counts are null: the part that is known, if any is. */
  atLeast?: TokenCounts;
}

/** `startMs` is where the period that they are for begins. */
export function figuresOf(spent: Spent[], startMs: number, unknown: string | undefined): UsageFigures {
  const counts = { inputTokens: 0, cachedInputTokens: 0, outputTokens: 0 };
  for (const { input, cached, output } of spent) {
    counts.inputTokens += input;
    counts.cachedInputTokens += cached;
    counts.outputTokens += output;
  }
  if (unknown === undefined) return { ...counts, costUsd: costOf(spent, startMs), unknown: null };
  const nothing = { inputTokens: null, cachedInputTokens: null, outputTokens: null, costUsd: null };
  return { ...nothing, unknown, ...(spent.length > 0 && { atLeast: counts }) };
}

/** A program records one sum for a whole span, which cannot be divided between days. */
function costOf(spent: Spent[], startMs: number): number | null {
  const bySpan = new Map<string, Spent[]>();
  for (const entry of spent) addTo(bySpan, entry.span, entry);
  let cost = 0;
  for (const entries of bySpan.values()) {
    const sums = entries.filter((entry) => entry.type === 'rest');
    const isCovered = ({ atMs, model }: Spent): boolean =>
      sums.some((sum) => sum.atMs >= atMs && (sum.model === null || sum.model === model));
    if (!entries.every(isCovered)) return null;
    for (const { fromMs, costUsd, model } of sums) {
      // One that names no model is for all of them, which a row of one model lacks.
      const isPartOfSum = model === null && entries.length === sums.length;
      if (costUsd === null || fromMs < startMs || isPartOfSum) return null;
      cost += costUsd;
    }
  }
  return spent.length === 0 ? null : Number(cost.toFixed(10));
}
