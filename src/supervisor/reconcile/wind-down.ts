import fs from 'node:fs';
import { bestEffort } from '../../base/errors.js';
import { lastLookPath, pipePath, type Site } from '../../catalog/paths.js';
import type { Launch } from '../../runtime/judge.js';
import {
  containmentOfLaunch,
  containmentOfStray,
  noteContainment,
} from '../../runtime/observe/containment.js';
import { noteBeforeCollect, noteBeforeStop } from '../../runtime/observe/doubts.js';
import { emptyHistory, lastExitOf, removeHistory, writeHistory } from '../../runtime/observe/history.js';
import {
  declaredTasks,
  historyOf,
  type ObservedAgent,
  type Stray,
} from '../../runtime/observe/observation.js';
import { callOffTurns, dropContinuation } from '../../runtime/prompts/continuations.js';
import { PromptStore } from '../../runtime/prompts/store.js';
import { removeRecord } from '../../runtime/record-store.js';
import type { StopReason } from '../../runtime/record.js';
import { wasPutToSleep } from '../../runtime/sleep/sleeping.js';
import type { Stopper, StopProgress } from '../../runtime/stopper.js';
import { DEFAULT_STOP_GRACE_MS, DEFAULT_STOP_SIGNAL } from '../../spec/defaults.js';
import type { Task } from '../../spec/types.js';
import { noteSetupEnd } from '../setup/ending.js';
import { staysDown } from './finished.js';
import type { CollectStep } from './steps.js';

/* The steps that end a launch. Each names one launch and may be repeated, so anyone may take them. */

function taskOf(agent: ObservedAgent | null, { record }: Launch): Task | undefined {
  return declaredTasks(agent).find(({ runtimeId }) => runtimeId === record.runtimeId);
}

function promptsOf(agent: ObservedAgent | null, { record: { claim } }: Launch): PromptStore | undefined {
  if (!agent || claim?.kind !== 'pty') return undefined;
  return new PromptStore(agent.site, { busId: agent.busId, task: claim.task });
}

/** Whoever suspends or retires an agent does not want it to take up its turn when it runs again. */
function callOffIfUnwanted(agent: ObservedAgent | null, launch: Launch): void {
  const wanted = agent?.specStatus.kind === 'valid' ? agent.specStatus.agent.desiredState : 'running';
  const prompts = wanted !== 'running' && promptsOf(agent, launch);
  if (!prompts) return;
  callOffTurns(prompts);
  dropContinuation(prompts, launch.record.runtimeId, `it was ${wanted}`, true);
}

/** The spec's grace as it is now, else as it was at the launch. The same goes for the signal. */
export function graceMsOf(agent: ObservedAgent | null, launch: Launch): number {
  return taskOf(agent, launch)?.stopGraceMs ?? launch.record.claim?.stopGraceMs ?? DEFAULT_STOP_GRACE_MS;
}

export function stopLaunch(
  stopper: Stopper,
  agent: ObservedAgent | null,
  launch: Launch,
  reason: StopReason,
): StopProgress {
  const { record, members } = launch;
  const graceMs = graceMsOf(agent, launch);
  if (agent && !stopper.tags.includes(record.tag)) noteBeforeStop(agent, launch, members);
  const signal = taskOf(agent, launch)?.stopSignal ?? record.claim?.stopSignal ?? DEFAULT_STOP_SIGNAL;
  // What a task has left behind is stopped after its end, whoever asks, and so is not why it ended.
  if (record.exited && reason === 'ordered' && agent && staysDown(agent, launch)) reason = 'leftovers';
  // Before the signal, since its keeper may judge the turn before the record tells of the stop.
  const prompts = reason === 'ordered' && !stopper.tags.includes(record.tag) && promptsOf(agent, launch);
  if (prompts) bestEffort(() => callOffTurns(prompts));
  return stopper.step({
    agent: agent?.busId ?? null,
    tag: record.tag,
    record,
    members,
    reason,
    graceMs,
    signal,
  });
}

export function stopStray(stopper: Stopper, agent: ObservedAgent, { tag, members }: Stray): StopProgress {
  const graces = declaredTasks(agent).map((task) => task.stopGraceMs);
  const graceMs = graces.length > 0 ? Math.max(...graces) : DEFAULT_STOP_GRACE_MS;
  if (!stopper.tags.includes(tag)) {
    noteBeforeStop(agent, null, members);
    noteContainment(agent, containmentOfStray({ tag, members }));
  }
  // Nothing says which task it was.
  const [shared, other] = new Set(declaredTasks(agent).map((task) => task.stopSignal));
  const signal = (!other && shared) || DEFAULT_STOP_SIGNAL;
  return stopper.step({ agent: agent.busId, tag, record: null, members, reason: 'ordered', graceMs, signal });
}

export function collect(
  site: Site,
  stopper: Stopper,
  agent: ObservedAgent | null,
  launch: Launch,
  treatment: CollectStep['history'] | 'restart',
): void {
  const { runtimeId, tag, path } = launch.record;
  if (agent) noteBeforeCollect(agent, launch);
  if (agent) noteContainment(agent, containmentOfLaunch(launch), launch.record.claim?.bootId);
  bestEffort(() => callOffIfUnwanted(agent, launch));
  let history = agent && historyOf(agent, runtimeId);
  const noteSetup = (): void => void (agent && noteSetupEnd(site, agent, launch) && (history = null));
  // A setup whose end is not noted runs again, which only a stop can afford.
  if (treatment === 'keep') noteSetup();
  else bestEffort(noteSetup);
  // A history that cannot be written, as on a full disk, must not keep the record alive.
  bestEffort(() => {
    if (!history || treatment === 'keep') return;
    if (treatment === 'forget') return removeHistory(site, runtimeId);
    const restarts = history.restarts + (treatment === 'restart' && history.countedTag !== tag ? 1 : 0);
    const lastExit = lastExitOf(launch);
    writeHistory(site, runtimeId, {
      ...emptyHistory(history.agent),
      restarts,
      countedTag: tag,
      lastExit,
      clearedAtMs: Date.now(),
    });
  });
  bestEffort(() => fs.unlinkSync(pipePath(site, tag)));
  removeRecord(path);
  if (wasPutToSleep(launch.record)) bestEffort(() => fs.unlinkSync(lastLookPath(site, runtimeId)));
  stopper.forget(tag);
}
