import { TenureError } from '../../base/errors.js';
import type { Declarations } from '../../catalog/declarations.js';
import { lookUpAgent, lookUpTask, type NamedTask, tasksOfAgent } from './lookup.js';

/** A task by its own name, or by its agent's where that leaves no doubt. */
export function findTask(declarations: Declarations, name: string, prefer?: 'pty'): NamedTask | undefined {
  const named = lookUpTask(declarations, name);
  const agent = named ? undefined : lookUpAgent(declarations, name);
  if (!agent) return named;
  const tasks = tasksOfAgent(declarations, agent.busId);
  // The compact task goes by its agent's name.
  const compact = tasks.filter(({ runtimeId }) => runtimeId === agent.busId);
  const preferred = tasks.filter(({ kind }) => kind === prefer);
  const candidates = [compact, preferred].find((list) => list.length > 0) ?? tasks;
  // If none is of the preferred kind, any one shows the caller that.
  if (candidates.length > 1 && (prefer === undefined || preferred.length > 0))
    throw severalTasks(
      name,
      candidates.map(({ runtimeId }) => runtimeId),
    );
  return candidates[0];
}

export function severalTasks(name: string, runtimeIds: string[]): TenureError {
  return new TenureError('ambiguous', `${name} has several tasks. Name one: ${runtimeIds.join(', ')}`);
}
