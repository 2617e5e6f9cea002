import type { Site } from '../../catalog/paths.js';
import { describeExit } from '../../runtime/exit.js';
import type { Launch } from '../../runtime/judge.js';
import { lastExitOf } from '../../runtime/observe/history.js';
import { type Hold, type HoldCode, restartCommand } from '../../runtime/observe/hold.js';
import type { ObservedAgent } from '../../runtime/observe/observation.js';
import { isAsleep } from '../../runtime/sleep/sleeping.js';
import type { Agent, Task } from '../../spec/types.js';
import { hasFinished, isOneShot } from './restart-policy.js';

const hasEnded = ({ state }: Launch): boolean => state === 'exited' || state === 'vanished';

/** Whether it is a job, whose end need not be followed by another launch. */
export function mayFinish(agent: Agent, task: Task): boolean {
  return agent.restart.on === 'failure' || task.keep || isOneShot(agent, task);
}

/**
 * Why a launch that has ended may not be followed by another unless someone names it: its work is done, or may be.
 * Its record is the only sign of that, and so stays for as long as the spec has the task.
 */
export function whyNotAgain(agent: Agent, task: Task, launch: Launch, site?: Site): Hold | undefined {
  const { exited, stopping, claim } = launch.record;
  if (!hasEnded(launch) || exited?.error || !mayFinish(agent, task)) return undefined;
  const hold = (code: HoldCode, reason: string): Hold => ({
    code,
    message: `${describeExit(lastExitOf(launch))}, and ${reason}; to run it again: ${restartCommand(site, agent.busId, task.name)}`,
  });
  // Where the keeper did not say, the exit may have come with the shutdown that ended that boot.
  const isDone = hasFinished(launch) && !(exited?.isAtShutdown ?? launch.fromEarlierBoot);
  if (isOneShot(agent, task))
    return hold(isDone ? 'finished' : 'parked', 'is a one-shot call, which runs once');
  if (isDone) return hold('finished', 'is restarted only on failure');

  if (exited || launch.fromEarlierBoot || (stopping[0]?.reason ?? 'leftovers') !== 'leftovers')
    return undefined;
  if (launch.keeper !== 'gone') return hold('io', 'may have finished, which its keeper has yet to tell');
  // A terminal's task is hung up when its keeper goes. An exec task runs on, to an end that nobody sees.
  return claim?.kind === 'exec' ? hold('parked', 'may have finished, since its keeper had gone') : undefined;
}

/** Whether this launch's record must outlast a `down`. */
export function staysDown({ specStatus }: ObservedAgent, launch: Launch): boolean {
  const agent = specStatus.kind === 'valid' ? specStatus.agent : undefined;
  const task = agent?.tasks.find(({ runtimeId }) => runtimeId === launch.record.runtimeId);
  if (!agent || !task || agent.desiredState === 'retired') return false;
  if (isAsleep(launch.record)) return agent.desiredState === 'running';
  const isEvidence = task.keep && hasEnded(launch) && launch.record.stopping.length === 0;
  return isEvidence || !!whyNotAgain(agent, task, launch);
}

/** The runtime ids that a restart leaves alone unless they are named: done, asleep, kept as evidence, or in their one run. */
export function finishedTasks(observed: ObservedAgent): string[] {
  if (observed.specStatus.kind !== 'valid') return [];
  const { agent } = observed.specStatus;
  return observed.launches.flatMap((launch) => {
    const task = agent.tasks.find(({ runtimeId }) => runtimeId === launch.record.runtimeId);
    if (!task) return [];
    const isLeft = hasEnded(launch) ? task.keep || staysDown(observed, launch) : isOneShot(agent, task);
    return isLeft ? task.runtimeId : [];
  });
}
