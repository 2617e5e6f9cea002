import { TenureError } from '../../base/errors.js';
import { pollDelayMs, sleep } from '../../base/time.js';
import { commandFor } from '../../catalog/site.js';
import type { Launch } from '../../runtime/judge.js';
import type { ObservedAgent } from '../../runtime/observe/observation.js';
import { type TaskState, toTaskState } from '../../runtime/observe/proof.js';
import { runtimeRows } from '../../runtime/observe/rows.js';
import { isSupervised } from '../../runtime/observe/supervisor-claim.js';
import { observeSubject, stillRunning } from '../restart/come-back.js';
import { nudge, observeAgent, type Subject } from '../restart/relaunch.js';
import { type TaskRow, taskRows } from '../status/task-rows.js';
import { DEFAULT_WAIT_MS, type WaitOptions } from './drain.js';
import { Launcher } from './launcher.js';

const DEFAULT_SETTLE_MS = 1000;
const CHECK_EVERY_MS = 200;

export interface StartOptions extends WaitOptions {
  signal: AbortSignal;
  settleMs?: number | undefined;
}

/** Returns once the tasks of an agent that is declared running do run. With no supervisor, it launches them. */
export async function awaitStart(
  subject: Subject,
  before: ObservedAgent,
  options: StartOptions,
): Promise<{ tasks: TaskState[]; ranAlready: boolean }> {
  const { site, runtimeIds } = subject;
  for (const runtimeId of runtimeIds) nudge(site, runtimeId);
  const launcher = new Launcher(subject.reader, subject.busId);
  const launched = await awaitLaunches(subject, before, launcher, options).finally(() => launcher.close());
  const after = await settle(subject, launched, options);
  const rows = runtimeRows(after).filter(({ runtimeId }) => runtimeIds.includes(runtimeId));
  return { tasks: rows.map(toTaskState), ranAlready: launched.length === 0 };
}

/** Gives the launches that are new. */
async function awaitLaunches(
  subject: Subject,
  before: ObservedAgent,
  launcher: Launcher,
  { timeoutMs, signal, onWaiting }: StartOptions,
): Promise<Launch[]> {
  const { site, busId, runtimeIds } = subject;
  const oldTags = new Set(before.launches.flatMap(({ record }) => (record.started ? record.tag : [])));
  const isNew = ({ record: { runtimeId, tag, started, exited } }: Launch): boolean =>
    runtimeIds.includes(runtimeId) && !oldTags.has(tag) && Boolean(started ?? exited);
  const firstMs = performance.now();
  for (let startMs = firstMs; ; await sleep(pollDelayMs(performance.now() - firstMs), signal)) {
    // Until it is done, a hold may be about to pass, and other tasks may be about to be launched.
    const isLaunching = launcher.isBusy;
    const agent = await observeAgent(subject, await subject.readSpecs());
    refuseIfUnwanted(agent);
    const launched = agent.launches.filter(isNew);
    const rows = taskRows(agent).filter(({ runtimeId }) => runtimeIds.includes(runtimeId));
    const down = rows.filter(
      ({ runtimeId, runtime }) =>
        runtime.state !== 'running' && !launched.some(({ record }) => record.runtimeId === runtimeId),
    );
    // A job that has done its work is no failure, unless there is nothing else to run.
    const unfinished = down.filter(({ hold }) => hold?.code !== 'finished');
    const due = unfinished.length === 0 && down.length === rows.length ? down : unfinished;
    if (due.length === 0 && !isLaunching) return launched;

    const isSettingUp = due.some(isInSetup);
    if (!isLaunching) {
      // One task's hold does not keep the others from being launched.
      const isOwnJob = !isSupervised(site, busId, runtimeIds);
      if (!isOwnJob || launcher.hasRun) refuseIfHeld(due);
      if (isOwnJob) launcher.run();
    }
    if (isSettingUp && timeoutMs === undefined) startMs = performance.now();
    const awaited = isSettingUp ? `the setup of ${busId}` : `${busId} to start`;
    onWaiting?.(awaited);
    if (performance.now() - startMs > (timeoutMs ?? DEFAULT_WAIT_MS))
      throw new TenureError(
        'timeout',
        `The time ran out while waiting for ${awaited}. Run this command again to go on, or see: ${commandFor(site, 'doctor')}`,
      );
  }
}

function isInSetup({ hold }: TaskRow): boolean {
  return hold?.code === 'setting-up';
}

function refuseIfUnwanted({ busId, specStatus }: ObservedAgent): void {
  if (specStatus.kind !== 'valid')
    throw new TenureError('not-running', `${busId} cannot be launched: ${specStatus.message}`);
  const { desiredState } = specStatus.agent;
  if (desiredState !== 'running')
    throw new TenureError('not-running', `Someone has ${desiredState} ${busId} meanwhile.`);
}

function refuseIfHeld(rows: TaskRow[]): void {
  const held = rows.find((row) => row.hold && !isInSetup(row));
  if (held?.hold)
    throw new TenureError(
      'not-running',
      `${held.runtimeId} is held: ${held.hold.code}: ${held.hold.message}`,
    );
}

/** A program that cannot run often says so only by ending at once. */
async function settle(
  subject: Subject,
  launched: Launch[],
  { settleMs = DEFAULT_SETTLE_MS, signal }: StartOptions,
): Promise<ObservedAgent> {
  const endMs = performance.now() + settleMs;
  for (;;) {
    const leftMs = endMs - performance.now();
    const agent = await observeSubject(subject);
    const running = launched.flatMap((launch) => stillRunning(subject, agent, launch));
    if (running.length === 0 || leftMs <= 0) return agent;
    await sleep(Math.min(CHECK_EVERY_MS, leftMs), signal);
  }
}
