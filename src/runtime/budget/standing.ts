import { formatDuration } from '../../base/units.js';
import type { Site } from '../../catalog/paths.js';
import type { Budget } from '../../spec/types.js';
import { type Spending, UsageMeter } from '../usage/meter.js';

const LAST_DATE_MS = 8.64e15;

/** How an agent stands with its budget. */
export interface BudgetStanding extends Budget {
  /** Uncached input and output within the window. Null if it cannot be measured. */
  spent: number | null;
  /** When its last response within the window was recorded, in ISO 8601. */
  lastSpentAt: string | null;
  /** It may spend no more: the budget is spent, or cannot be measured. */
  isOver: boolean;
  /** When a spent budget has room again, in ISO 8601. Null if waiting will not help. */
  roomAt: string | null;
  /** Why it may spend no more. Null unless it `isOver`. */
  message: string | null;
}

/** From the disk alone, so it holds whether or not the agent runs. A `meter` that is kept reads only what is new. */
export function budgetStanding(
  site: Site,
  busId: string,
  budget: Budget,
  meter = new UsageMeter(site, busId),
): BudgetStanding {
  const nowMs = Date.now();
  return judgeBudget(budget, meter.spentSince(Math.max(0, nowMs - (budget.perMs ?? nowMs))), nowMs);
}

export function judgeBudget(budget: Budget, { responses, unknown }: Spending, nowMs: number): BudgetStanding {
  if (unknown !== null) {
    const wait = budget.perMs === null ? '' : `wait for ${formatDuration(budget.perMs)}, `;
    return unmeasured(
      budget,
      `${unknown.replace(/\.$/, '')}; if that is lost, ${wait}remove the budget or give it a shorter per`,
    );
  }
  const { tokens, perMs } = budget;
  const counted = responses.filter(({ atMs }) => atMs + (perMs ?? Infinity) > nowMs);
  const spent = counted.reduce((sum, response) => sum + response.tokens, 0);
  const last = counted.at(-1);
  const lastSpentAt = last ? new Date(last.atMs).toISOString() : null;
  if (spent < tokens)
    return { tokens, perMs, spent, lastSpentAt, isOver: false, roomAt: null, message: null };

  let left = spent;
  const lastToLeave = counted.find((response) => (left -= response.tokens) < tokens);
  const roomAt =
    lastToLeave && perMs !== null
      ? new Date(Math.min(LAST_DATE_MS, lastToLeave.atMs + perMs)).toISOString()
      : null;
  const way = roomAt === null ? 'raise it to go on' : `there is room again at ${roomAt}`;
  return {
    tokens,
    perMs,
    spent,
    lastSpentAt,
    isOver: true,
    roomAt,
    message: `its ${describeBudget(budget)} is spent; ${way}`,
  };
}

export function unmeasured({ tokens, perMs }: Budget, why: string): BudgetStanding {
  return {
    tokens,
    perMs,
    spent: null,
    lastSpentAt: null,
    isOver: true,
    roomAt: null,
    message: cannotMeasure(why),
  };
}

export function cannotMeasure(why: string): string {
  return `its budget cannot be measured: ${why.replace(/\.$/, '')}`;
}

export function describeStanding(standing: BudgetStanding): string {
  const { spent, message } = standing;
  return spent === null
    ? `${message}`
    : `${spent} spent${message === null ? ` of a ${describeBudget(standing)}` : `; ${message}`}`;
}

function describeBudget({ tokens, perMs }: Budget): string {
  return `budget of ${tokens} tokens${perMs === null ? '' : ` in ${formatDuration(perMs)}`}`;
}
