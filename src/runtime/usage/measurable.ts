import type { Adapter } from '../../adapters/adapter.js';
import { hasOption } from '../../adapters/options.js';
import { type AgentCall, isolated, recogniseTask } from '../../adapters/recognise.js';
import type { Task } from '../../spec/types.js';

/** False for a chore, such as printing a version. */
export function maySpend({ adapter, args }: AgentCall): boolean {
  return !adapter.isOneShot(args) || adapter.isModelJob(args);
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
    whyUnrecorded(adapter, call.args) ?? (isInDaemon ? `${adapter.title} works in its shared daemon` : null)
  );
}

/** Null unless these arguments leave no transcript on this machine. */
export function whyUnrecorded(adapter: Adapter, args: readonly string[]): string | null {
  const options = [...adapter.usage.unrecordedOptions, ...adapter.serverCalls.options];
  const option = options.find((name) => hasOption(args, name));
  return option === undefined
    ? null
    : `with ${option}, ${adapter.title} leaves no transcript that tenure can read`;
}
