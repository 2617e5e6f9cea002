import type { UsageMeter } from '../../runtime/usage/meter.js';
import { startOfDay } from './days.js';

/** Uncached input and output since midnight. */
export interface Today {
  tokens: number;
  isWhole: boolean;
}

/** Undefined if the ledger has nothing for today. */
export function todayOf(meter: UsageMeter): Today | undefined {
  const entries = meter.entriesSince(startOfDay(Date.now()));
  if (entries.length === 0) return undefined;
  const spent = entries.filter((entry) => entry.type !== 'gap');
  return {
    tokens: spent.reduce((sum, { input, output }) => sum + input + output, 0),
    isWhole: spent.length === entries.length,
  };
}
