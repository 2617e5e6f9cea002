import { remembered } from '../../base/memory.js';
import { formatDuration } from '../../base/units.js';
import type { Site } from '../../catalog/paths.js';
import type { Agent, Budget } from '../../spec/types.js';
import { type Spending, UsageMeter } from '../usage/meter.js';

const LAST_DATE_MS = 8.64e15;

export interface SharedBudget extends Budget {
  /** Only if it is the budget of this agent above it. */
  owner?: string;
}

/** How an agent stands with its budget. */
export interface BudgetStanding extends SharedBudget {
  /** Uncached input and output within the window, with that of the helpers. Null if it cannot be measured. */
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

export type Budgets = Pick<Agent, 'budget' | 'owners'>;

/** Its own, and then those of its owners. */
export function budgetsOf({ budget, owners = [] }: Budgets): SharedBudget[] {
  return [
    ...(budget ? [budget] : []),
    ...owners.flatMap((one) => (one.budget ? { ...one.budget, owner: one.busId } : [])),
  ];
}

/**
 * By the budget that leaves it the least room; null if it has none. It is read from the disk alone, so it holds whether
 * or not the agent runs. `meters` that are kept read only what is new.
 */
export function budgetStanding(
  site: Site,
  busId: string,
  budgets: Budgets,
  meters = new Map<string, UsageMeter>(),
): BudgetStanding | null {
  const nowMs = Date.now();
  const standings = budgetsOf(budgets).map((budget) => {
    const { owner, perMs } = budget;
    const spendingOf = (id: string): Spending =>
      remembered(meters, id, () => new UsageMeter(site, id)).spentSince(
        Math.max(0, nowMs - (perMs ?? nowMs)),
      );
    if (budgets.owners?.some((one) => one.busId === owner && one.host !== site.host))
      return unmeasured(budget, 'it is on another host');
    // First, since this brings the owner's ledger up to date.
    const own = spendingOf(busId);
    return judgeBudget(budget, owner === undefined || own.unknown !== null ? own : spendingOf(owner), nowMs);
  });
  const room = ({ tokens, spent }: BudgetStanding): number => (spent === null ? -Infinity : tokens - spent);
  return standings.reduce<BudgetStanding | null>(
    (least, one) => (least && room(least) <= room(one) ? least : one),
    null,
  );
}

export function judgeBudget(
  budget: SharedBudget,
  { responses, unknown }: Spending,
  nowMs: number,
): BudgetStanding {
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
  if (spent < tokens) return { ...budget, spent, lastSpentAt, isOver: false, roomAt: null, message: null };

  let left = spent;
  const lastToLeave = counted.find((response) => (left -= response.tokens) < tokens);
  const roomAt =
    lastToLeave && perMs !== null
      ? new Date(Math.min(LAST_DATE_MS, lastToLeave.atMs + perMs)).toISOString()
      : null;
  const way = roomAt === null ? 'raise it to go on' : `there is room again at ${roomAt}`;
  return {
    ...budget,
    spent,
    lastSpentAt,
    isOver: true,
    roomAt,
    message: `${whose(budget)} ${describeBudget(budget)} is spent; ${way}`,
  };
}

export function unmeasured(budget: SharedBudget, why: string): BudgetStanding {
  return {
    ...budget,
    spent: null,
    lastSpentAt: null,
    isOver: true,
    roomAt: null,
    message: cannotMeasure(why, budget),
  };
}

export function cannotMeasure(why: string, budget?: SharedBudget): string {
  return `${whose(budget)} budget cannot be measured: ${why.replace(/\.$/, '')}`;
}

export function describeStanding(standing: BudgetStanding): string {
  const { spent, message } = standing;
  return spent === null
    ? `${message}`
    : `${spent} spent${message === null ? ` of ${standing.owner === undefined ? 'a' : whose(standing)} ${describeBudget(standing)}` : `; ${message}`}`;
}

function whose(budget: SharedBudget | undefined): string {
  return budget?.owner === undefined ? 'its' : `its owner ${budget.owner}'s`;
}

function describeBudget({ tokens, perMs }: Budget): string {
  return `budget of ${tokens} tokens${perMs === null ? '' : ` in ${formatDuration(perMs)}`}`;
}
