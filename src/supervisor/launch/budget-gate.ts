import { recogniseTask } from '../../adapters/recognise.js';
import { whyUnbudgetable } from '../../runtime/budget/declared.js';
import { noteOverBudget } from '../../runtime/budget/notice.js';
import { budgetsOf, budgetStanding, cannotMeasure } from '../../runtime/budget/standing.js';
import type { GateHold } from '../../runtime/observe/hold.js';
import { readRecords } from '../../runtime/record-store.js';
import type { Task } from '../../spec/types.js';
import type { Adapted } from './adapting.js';
import type { GateContext } from './context.js';

/** A program that only waits for a prompt spends nothing, so a spent budget does not keep it from running. */
export function holdForBudget(
  { site, specStatus: { agent }, onRender }: GateContext,
  task: Task,
  { adapter }: Adapted,
): GateHold | undefined {
  const [budget] = budgetsOf(agent);
  if (!budget || task === agent.setup) return undefined;
  const why = whyUnbudgetable(agent, task);
  if (why !== null) return { code: 'unmeasurable-budget', message: cannotMeasure(why, budget) };
  if (!adapter) return undefined;
  const standing = budgetStanding(site, agent.busId, agent);
  if (!standing?.message) return undefined;
  const { message, spent } = standing;
  if (spent === null) return { code: 'unmeasurable-budget', message };
  // A wrapper or a shell may add a prompt that tenure does not see.
  const mayPrompt = !!adapter.terms?.duePrompt || !recogniseTask(task)?.isExact;
  const wasStopped = readRecords(site, [task.runtimeId]).records.some(
    ({ stopping }) => stopping[0]?.reason === 'over-budget',
  );
  if (!mayPrompt && !wasStopped) return undefined;
  if (onRender) noteOverBudget(site, agent.busId, task.runtimeId, standing);
  return { code: 'over-budget', message };
}
