import { hasOption } from '../../adapters/options.js';
import { type AgentCall, isolated, recogniseTask } from '../../adapters/recognise.js';
import type { Environment } from '../../spec/expand.js';
import type { Task } from '../../spec/types.js';

const SWITCHED_ON = /^\s*(1|true|yes|on)\s*$/i;

/** False for a chore, such as printing a version. */
export function maySpend({ adapter, args }: AgentCall): boolean {
  return !adapter.arguments.isOneShot(args) || adapter.arguments.isModelJob(args);
}

export function runsCodingAgent(task: Task): boolean {
  const call = recogniseTask(task);
  return !!call && maySpend(call);
}

/** Null if what the task spends can be measured. */
export function whyUnmeasurable(task: Task): string | null {
  const call = task.adapter === 'none' ? undefined : recogniseTask(task);
  if (!call || !maySpend(call)) return 'it runs no coding agent that tenure has an adapter for';
  const { adapter } = call;
  // One that only may move to its daemon starts in its own process.
  const isInDaemon = adapter.usesDaemon(isolated({ ...call, isAdapted: true }, new Map(task.env)));
  return (
    whyUnrecorded(call, new Map(task.env)) ??
    (isInDaemon ? `${adapter.title} works in its shared daemon` : null)
  );
}

/** Null unless the call leaves no transcript on this machine. */
export function whyUnrecorded(
  { adapter, args, assignments }: AgentCall,
  inherited: Environment,
): string | null {
  const environment = new Map([...inherited, ...assignments]);
  if (adapter.lacks.usage !== undefined) return adapter.lacks.usage;
  const { options, variables } = adapter.arguments.listed('unrecorded');
  const setting =
    [...options, ...adapter.arguments.listed('elsewhere').options].find((name) => hasOption(args, name)) ??
    variables.find((name) => SWITCHED_ON.test(environment.get(name) ?? ''));
  return setting === undefined
    ? null
    : `with ${setting}, ${adapter.title} leaves no transcript that tenure can read`;
}
