import { whyUnbudgetable } from '../../runtime/budget/declared.js';
import { budgetsOf } from '../../runtime/budget/standing.js';
import { errorAt } from '../../spec/diagnostics.js';
import type { Agent, Diagnostic } from '../../spec/types.js';

/** The tasks that its budget would hold. */
export function budgetIssues(agent: Agent): Diagnostic[] {
  if (budgetsOf(agent).length === 0 || agent.desiredState === 'retired') return [];
  return agent.tasks.flatMap((task) => {
    const why = whyUnbudgetable(agent, task)?.replace(/\.$/, '');
    if (!why) return [];
    const message = `The budget cannot be measured, so ${task.runtimeId} is not launched: ${why}. Change the task, or remove the budget.`;
    return errorAt(task.at, message, 'unmeasurable-budget');
  });
}
