import { plural, shellCommand } from '../../base/text.js';
import { formatDuration } from '../../base/units.js';
import type { SpecStatus } from '../../catalog/declarations.js';
import { describeExit } from '../../runtime/exit.js';
import type { Launch } from '../../runtime/judge.js';
import { emptyHistory, lastExitOf } from '../../runtime/observe/history.js';
import { type Hold, restartCommand, resumeFailed } from '../../runtime/observe/hold.js';
import type { Observed } from '../../runtime/observe/observation.js';
import { isAsleep, wasPutToSleep } from '../../runtime/sleep/sleeping.js';
import type { Agent, Task } from '../../spec/types.js';
import { fingerprint } from '../launch/fingerprint.js';
import { awaitSetup, planSetup } from '../setup/plan.js';
import { whyNotAgain } from './finished.js';
import { decideRestart, pauseMs, streakBefore } from './restart-policy.js';
import type { PlanFacts, Step } from './steps.js';

/** What to do about one agent. Pure: the same facts and time give the same steps. */
export function plan(desired: SpecStatus, observed: PlanFacts, nowMs: number): Step[] {
  const agent = desired.kind === 'valid' ? desired.agent : undefined;
  const recorded = new Set(observed.launches.map((launch) => launch.record.runtimeId));
  const steps = observed.launches.map((launch) => planRecorded(desired, launch, observed, nowMs));

  if (agent?.desiredState === 'running')
    for (const task of agent.tasks)
      if (!recorded.has(task.runtimeId)) steps.push(launchOrHold(agent, task, observed, null, false));

  if (agent?.desiredState === 'retired')
    for (const stray of observed.strays) steps.push({ action: 'stop-stray', runtimeId: null, stray });

  if (observed.unknown === null && (agent || desired.kind === 'missing'))
    for (const [runtimeId, history] of observed.histories) {
      const isSetup = agent?.desiredState === 'running' && agent.setup?.runtimeId === runtimeId;
      const isWanted = isSetup || (agent?.desiredState !== 'retired' && taskOf(agent, runtimeId));
      if (!isWanted && !recorded.has(runtimeId) && 'agent' in history)
        steps.push({ action: 'forget', runtimeId });
    }
  return steps;
}

function taskOf(agent: Agent | undefined, runtimeId: string): Task | undefined {
  return agent?.tasks.find((task) => task.runtimeId === runtimeId);
}

function planRecorded(desired: SpecStatus, launch: Launch, observed: PlanFacts, nowMs: number): Step {
  const { runtimeId, stopping, problem } = launch.record;
  // A stop that was begun is seen through, whatever the spec says by now.
  if (stopping[0] && launch.members.length > 0 && !launch.fromEarlierBoot)
    return { action: 'stop', runtimeId, launch, reason: stopping[0].reason };
  if (problem && launch.isCollectable) return { action: 'collect', runtimeId, launch, history: 'keep' };
  if (desired.kind !== 'valid')
    return { action: 'leave', runtimeId, launch, orphanedBecause: desired.message };

  const { agent } = desired;
  if (agent.setup?.runtimeId === runtimeId && agent.desiredState === 'running')
    return planSetup(agent, agent.setup, launch, observed);
  const task = taskOf(agent, runtimeId);
  if (task && agent.desiredState === 'running') return planWanted(agent, task, launch, observed, nowMs);

  if (launch.members.length > 0) return { action: 'stop', runtimeId, launch, reason: 'ordered' };
  if (launch.error !== null) return holdUnknown(runtimeId, launch.error);
  if (!launch.isCollectable) return { action: 'wait', runtimeId, launch };
  if (!task || agent.desiredState === 'retired')
    return { action: 'collect', runtimeId, launch, history: 'forget' };
  if (!wasPutToSleep(launch.record) && (task.keep || whyNotAgain(agent, task, launch)))
    return { action: 'leave', runtimeId, launch, orphanedBecause: null };
  return { action: 'collect', runtimeId, launch, history: 'reset' };
}

function planWanted(agent: Agent, task: Task, launch: Launch, observed: PlanFacts, nowMs: number): Step {
  const { runtimeId } = task;
  switch (launch.state) {
    case 'unknown':
      return holdUnknown(runtimeId, launch.error ?? 'its state is unknown');
    case 'starting':
    case 'stopping':
      return { action: 'wait', runtimeId, launch };
    case 'running':
      if (observed.overMemory === launch.record.tag)
        return { action: 'stop', runtimeId, launch, reason: 'memory-limit' };
      return launch.hasLostTerminal
        ? { action: 'stop', runtimeId, launch, reason: 'terminal-lost' }
        : { action: 'adopt', runtimeId, task, launch };
    case 'exited':
    case 'vanished':
      return planEnded(agent, task, launch, observed, nowMs);
  }
}

function planEnded(agent: Agent, task: Task, launch: Launch, observed: PlanFacts, nowMs: number): Step {
  const { runtimeId } = task;
  const { site } = observed;
  const { tag, stopping, exited, started, claim } = launch.record;
  const ended = describeExit(lastExitOf(launch));
  if (task.lifecycle === 'adopt-only') return { action: 'hold', runtimeId, hold: ADOPT_ONLY };
  if (task.keep && !wasPutToSleep(launch.record)) {
    const message = `${ended}, and is kept as evidence; to run it again: ${restartCommand(site, agent.busId, task.name)}`;
    return { action: 'hold', runtimeId, hold: { code: 'keep', message } };
  }
  if (launch.members.length > 0) return { action: 'stop', runtimeId, launch, reason: 'leftovers' };
  const isExitComing = !exited && launch.keeper === 'alive' && !observed.overdueExits?.has(tag);
  if (!launch.isCollectable || isExitComing) return { action: 'wait', runtimeId, launch };
  if (observed.launches.some((other) => other !== launch && other.record.runtimeId === runtimeId))
    return { action: 'collect', runtimeId, launch, history: 'keep' };

  if (isAsleep(launch.record)) return { action: 'hold', runtimeId, hold: ASLEEP };
  if (wasPutToSleep(launch.record)) return launchOrHold(agent, task, observed, launch, false);

  // The same launch would fail again. An edit of the spec may have fixed it.
  const isSameLaunch = task.conversation === 'resume' && claim?.fingerprint === fingerprint(agent, task);
  if (exited?.resumeFailure !== undefined && isSameLaunch && stopping[0]?.reason !== 'ordered') {
    const cause = `it ${ended} instead of resuming its conversation: ${exited.resumeFailure}`;
    return { action: 'hold', runtimeId, hold: resumeFailed(site, agent.busId, task.name, cause) };
  }

  const history = observed.histories.get(runtimeId) ?? emptyHistory(agent.busId);
  if ('unreadable' in history) return holdUnknown(runtimeId, history.unreadable);
  const over = whyNotAgain(agent, task, launch, site);
  // Whoever ordered a stop needs no notice of it.
  if (over?.code === 'parked' && history.parkedTag !== tag && stopping[0]?.reason !== 'ordered')
    return { action: 'park', runtimeId, launch, hold: over };
  if (over) return { action: 'hold', runtimeId, hold: over };
  const { attempts, intervalMs } = agent.restart;
  const parked: Hold = {
    code: 'parked',
    message: `${ended} after ${plural(attempts, 'restart')} in ${formatDuration(intervalMs)}; to try again: ${restartCommand(site, agent.busId, task.name)}`,
  };
  if (history.parkedTag === tag) return { action: 'hold', runtimeId, hold: parked };
  const isNoFailure = stopping[0]?.reason === 'ordered' || stopping[0]?.reason === 'over-budget';
  if (history.countedTag === tag || launch.fromEarlierBoot || isNoFailure)
    return launchOrHold(agent, task, observed, launch, false);

  const delayMs = pauseMs(agent.restart, streakBefore(agent.restart, history, launch), tag);
  const endedAtMs = Date.parse((exited ?? started ?? claim)?.at ?? '');
  const decision = decideRestart({ ...agent.restart, delayMs }, history.attemptsAtMs, endedAtMs, nowMs);
  switch (decision.kind) {
    case 'now':
      return launchOrHold(agent, task, observed, launch, true);
    case 'park':
      return { action: 'park', runtimeId, launch, hold: parked };
    case 'later': {
      const message = `${ended}; restarts at ${new Date(Math.min(decision.atMs, LAST_DATE_MS)).toISOString()}`;
      return { action: 'hold', runtimeId, hold: { code: 'restart-delay', message }, untilMs: decision.atMs };
    }
  }
}

const LAST_DATE_MS = 8.64e15;
const ASLEEP: Hold = { code: 'asleep', message: 'a prompt or attach wakes it' };
const ADOPT_ONLY: Hold = {
  code: 'adopt-only',
  message: 'its lifecycle is adopt-only, so it is never launched',
};

function launchOrHold(
  agent: Agent,
  task: Task,
  observed: Observed,
  replaces: Launch | null,
  isAttempt: boolean,
): Step {
  const { runtimeId } = task;
  const hold = whyNotLaunch(agent, task, observed);
  return hold
    ? { action: 'hold', runtimeId, hold }
    : (awaitSetup(agent, task, observed) ?? { action: 'launch', runtimeId, task, replaces, isAttempt });
}

function whyNotLaunch(
  { busId }: Agent,
  { runtimeId, lifecycle, program }: Task,
  observed: Observed,
): Hold | undefined {
  if (lifecycle === 'adopt-only') return ADOPT_ONLY;
  if (program === null) return { code: 'not-runnable', message: 'it has no command or argv' };
  if (observed.foreign !== null) return { code: 'foreign-runtime', message: observed.foreign };
  const unknown =
    observed.unknown ?? observed.obstacles.find((found) => found.runtimeId === runtimeId)?.message;
  if (unknown !== undefined) return { code: 'runtime-unknown', message: unknown };

  const conflicting = observed.conflictingLaunches.find((launch) => launch.record.runtimeId === runtimeId);
  const owner = conflicting?.record.claim?.agent;
  if (conflicting && owner === undefined)
    return { code: 'runtime-unknown', message: conflicting.error ?? '' };
  if (conflicting) return { code: 'occupied', message: `a launch of ${owner} still has this runtime id` };

  const pids = observed.strays.flatMap((stray) => stray.members.map((member) => member.pid));
  if (pids.length === 0) return undefined;
  const message = `pid ${pids.join(', ')} belongs to this agent but has no record; to stop it: ${shellCommand('tenure', 'restart', busId)}`;
  return { code: 'stray', message };
}

function holdUnknown(runtimeId: string, message: string): Step {
  return { action: 'hold', runtimeId, hold: { code: 'runtime-unknown', message } };
}
