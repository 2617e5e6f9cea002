import { commandFor } from '../../catalog/site.js';
import { budgetOf, whyUnbudgetable } from '../../runtime/budget/declared.js';
import { budgetsOf, type BudgetStanding, cannotMeasure } from '../../runtime/budget/standing.js';
import type { ObservedAgent } from '../../runtime/observe/observation.js';
import type { Problem } from './state.js';

export function budgetFacts(observed: ObservedAgent): { budget: BudgetStanding | null; problems: Problem[] } {
  const { site, specStatus, launches, foreign } = observed;
  if (foreign !== null || specStatus.kind !== 'valid' || budgetsOf(specStatus.agent).length === 0)
    return { budget: null, problems: [] };
  const { agent } = specStatus;
  const budget = budgetOf(site, agent);
  const unenforced = launches.flatMap(({ state, record: { runtimeId, claim } }): Problem[] => {
    const task = agent.tasks.find((one) => one.runtimeId === runtimeId);
    if (state !== 'running' || !task) return [];
    const why = whyUnbudgetable(agent, task);
    if (why !== null)
      return [{ code: 'budget-not-enforced', message: `${runtimeId} runs, but ${cannotMeasure(why)}` }];
    if (!claim?.adapter || claim.keepsBudget) return [];
    const message = `${runtimeId} has a keeper of an earlier release, which knows no budget; to move it: ${commandFor(site, 'restart', runtimeId)}`;
    return [{ code: 'budget-not-enforced', message }];
  });
  const own = agent.desiredState === 'running' && budget ? problemOf(budget) : [];
  return { budget, problems: [...unenforced, ...own] };
}

function problemOf({ message, spent }: BudgetStanding): Problem[] {
  return message === null ? [] : [{ code: spent === null ? 'unmeasurable-budget' : 'over-budget', message }];
}
