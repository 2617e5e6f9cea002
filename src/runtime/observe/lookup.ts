import { TenureError } from '../../base/errors.js';
import type { Declarations } from '../../catalog/declarations.js';
import { agentNotFound, checkName, findAgent } from '../../catalog/names.js';
import { listHosts } from '../../catalog/paths.js';
import { commandFor } from '../../catalog/site.js';
import type { AgentId } from '../../spec/place.js';
import { tasksWithSetup } from '../../spec/resolve-tasks.js';
import type { TaskKind } from '../../spec/types.js';
import { readRecords } from '../record-store.js';

export interface NamedTask extends AgentId {
  runtimeId: string;
  task: string;
  kind: TaskKind;
}

/** Tasks that have a record on any host, whether or not a spec still declares them. */
function recordedTasks(catalog: string): NamedTask[] {
  return listHosts(catalog).flatMap((host) =>
    readRecords({ catalog, host }).records.flatMap(({ claim, runtimeId }) =>
      claim
        ? [
            {
              busId: claim.agent,
              host,
              identity: claim.agent.slice(host.length + 1),
              runtimeId,
              task: claim.task,
              kind: claim.kind,
            },
          ]
        : [],
    ),
  );
}

function tasksInSpecs(declarations: Declarations, withSetup = false): NamedTask[] {
  return declarations.all.flatMap(({ busId, host, identity, agent }) =>
    (withSetup ? tasksWithSetup(agent) : (agent?.tasks ?? [])).map(({ runtimeId, name, kind }) => ({
      busId,
      host,
      identity,
      runtimeId,
      task: name,
      kind,
    })),
  );
}

/** Finds an agent by bus id or identity, also if only its seat or its records are left. */
export function lookUpAgent(declarations: Declarations, name: string): AgentId | undefined {
  return (
    findAgent(declarations, name) ?? findAgent(declarations, name, recordedTasks(declarations.site.catalog))
  );
}

export function requireAgent(declarations: Declarations, name: string): AgentId {
  const id = lookUpAgent(declarations, name);
  if (id) return id;
  throw agentNotFound(declarations, name);
}

/** Finds a task by runtime id, `<bus id>.<task>` or `<identity>.<task>`. */
export function lookUpTask(declarations: Declarations, name: string): NamedTask | undefined {
  checkName(name);
  const matchIn = (tasks: NamedTask[]): NamedTask | undefined => {
    const exact =
      tasks.find((one) => one.runtimeId === name) ?? tasks.find((one) => `${one.busId}.${one.task}` === name);
    const loose = exact ? [exact] : tasks.filter((one) => `${one.identity}.${one.task}` === name);
    if (loose.length <= 1) return loose[0];
    throw new TenureError('ambiguous', `${name} could be ${loose.map((one) => one.runtimeId).join(' or ')}.`);
  };
  return matchIn(tasksInSpecs(declarations, true)) ?? matchIn(recordedTasks(declarations.site.catalog));
}

/** The declared tasks of an agent, else those that it has records of. */
export function tasksOfAgent(declarations: Declarations, busId: string): NamedTask[] {
  const declared = tasksInSpecs(declarations).filter((one) => one.busId === busId);
  return declared.length > 0
    ? declared
    : recordedTasks(declarations.site.catalog).filter((one) => one.busId === busId);
}

export function taskNotFound(declarations: Declarations, name: string): TenureError {
  return new TenureError(
    'not-found',
    `There is no task ${name}. To list them: ${commandFor(declarations.site, 'tasks')}`,
  );
}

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
