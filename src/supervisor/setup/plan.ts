import { shellCommand, toPlainLine } from '../../base/text.js';
import type { Launch } from '../../runtime/judge.js';
import type { Hold } from '../../runtime/observe/hold.js';
import type { Observed } from '../../runtime/observe/observation.js';
import type { Agent, Task } from '../../spec/types.js';
import { fingerprint } from '../launch/fingerprint.js';
import type { PlanFacts, Step } from '../reconcile/steps.js';

export function settingUp({ program }: Task): Hold {
  const command = program && 'command' in program ? program.command : '';
  return { code: 'setting-up', message: `its setup runs: ${toPlainLine(command, 80)}` };
}

/** What to do about the launch of a setup, for an agent that is to run. */
export function planSetup(agent: Agent, setup: Task, launch: Launch, observed: PlanFacts): Step {
  const { runtimeId, tag, exited, claim } = launch.record;
  if (launch.state === 'unknown')
    return { action: 'hold', runtimeId, hold: { code: 'runtime-unknown', message: launch.error ?? '' } };
  if (launch.state === 'running') {
    if (observed.overMemory === tag) return { action: 'stop', runtimeId, launch, reason: 'memory-limit' };
    return claim?.fingerprint === fingerprint(agent, setup)
      ? { action: 'adopt', runtimeId, task: setup, launch }
      : { action: 'stop', runtimeId, launch, reason: 'ordered' };
  }
  const hasEnded = launch.state === 'exited' || launch.state === 'vanished';
  if (hasEnded && launch.members.length > 0)
    return { action: 'stop', runtimeId, launch, reason: 'leftovers' };
  const isExitComing = !exited && launch.keeper === 'alive' && !observed.overdueExits?.has(tag);
  return launch.isCollectable && !isExitComing
    ? { action: 'collect', runtimeId, launch, history: 'keep' }
    : { action: 'wait', runtimeId, launch };
}

/** What a task does in place of its launch while the setup runs, or after it has failed. */
export function awaitSetup(agent: Agent, { runtimeId }: Task, observed: Observed): Step | undefined {
  const { setup, busId } = agent;
  if (!setup) return undefined;
  const launch = observed.launches.find(({ record }) => record.runtimeId === setup.runtimeId);
  if (launch?.state === 'running' || launch?.state === 'starting')
    return { action: 'hold', runtimeId, hold: settingUp(setup) };
  if (launch?.state === 'unknown')
    return { action: 'hold', runtimeId, hold: { code: 'runtime-unknown', message: launch.error ?? '' } };
  if (launch) return { action: 'wait', runtimeId, launch };

  const history = observed.histories.get(setup.runtimeId);
  if (history && 'unreadable' in history)
    return { action: 'hold', runtimeId, hold: { code: 'runtime-unknown', message: history.unreadable } };
  if (history?.failedSetup?.fingerprint !== fingerprint(agent, setup)) return undefined;
  const [logs, restart] = [
    shellCommand('tenure', 'logs', setup.runtimeId),
    shellCommand('tenure', 'restart', busId),
  ];
  const message = `${history.failedSetup.message}; for all of its output: ${logs}; to try again: ${restart}`;
  return { action: 'hold', runtimeId, hold: { code: 'setup-failed', message } };
}
