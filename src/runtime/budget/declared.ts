import { runsOneShotCall } from '../../adapters/one-shot.js';
import { recogniseTask } from '../../adapters/recognise.js';
import { TenureError } from '../../base/errors.js';
import type { SpecStatus } from '../../catalog/declarations.js';
import type { Site } from '../../catalog/paths.js';
import type { Agent, Task } from '../../spec/types.js';
import { readRules } from '../rules.js';
import { whyUnmeasurable } from '../usage/measurable.js';
import { type BudgetStanding, budgetsOf, budgetStanding, unmeasured } from './standing.js';

/* A budget as the agent's spec declares it, for anyone but its keeper. */

/** Why no keeper could hold this task to the agent's budget. Beside a coding agent, any other program is taken for a service. */
export function whyUnbudgetable({ tasks }: Agent, task: Task): string | null {
  const call = recogniseTask(task);
  if (!call && tasks.some((other) => recogniseTask(other))) return null;
  if (runsOneShotCall(task)) return 'it runs a one-shot call, whose turn tenure cannot follow or interrupt';
  if (call?.isAdapted && task.kind === 'exec') return 'it has no terminal on which tenure could interrupt it';
  return whyUnmeasurable(task);
}

/** Whether the agent may spend, from the disk alone. Null if it has no budget. */
export function budgetOf(site: Site, agent: Agent): BudgetStanding | null {
  const { busId, tasks } = agent;
  const [budget] = budgetsOf(agent);
  if (!budget) return null;
  const reasons = tasks.map((task) => whyUnbudgetable(agent, task));
  const [why] = reasons;
  return why && !reasons.includes(null) ? unmeasured(budget, why) : budgetStanding(site, busId, agent);
}

/** The same by the rules that its keeper was last given, for when its spec is broken or not at hand. */
export function sharedBudgetOf(site: Site, busId: string): BudgetStanding | null {
  return budgetStanding(site, busId, readRules(site, busId));
}

export function refuseIfOverBudget(site: Site, busId: string, spec: SpecStatus): void {
  const standing = spec.kind === 'valid' ? budgetOf(site, spec.agent) : sharedBudgetOf(site, busId);
  if (!standing?.isOver) return;
  const message = `${busId} takes no prompt: ${standing.message}. Nothing was typed.`;
  throw new TenureError('over-budget', message, { typed: false });
}
