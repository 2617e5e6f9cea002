import { TenureError } from '../../base/errors.js';
import { pollDelayMs, sleep } from '../../base/time.js';
import { commandFor } from '../../catalog/site.js';
import { describeActivity, unknownActivity } from '../../runtime/activity/activity.js';
import { readActivities } from '../../runtime/activity/query.js';
import { describeExit } from '../../runtime/exit.js';
import type { Launch } from '../../runtime/judge.js';
import { historyOf, type ObservedAgent } from '../../runtime/observe/observation.js';
import { isOneShot } from '../../supervisor/reconcile/restart-policy.js';
import { DEFAULT_WAIT_MS } from '../lifecycle/drain.js';
import { observeAgent, type Subject } from './relaunch.js';
import type { RestartSettings } from './rollout.js';

const DEFAULT_SETTLE_MS = 2000;
const CHECK_EVERY_MS = 200;

/** By the specs that it was found in. */
export function observeSubject(subject: Subject): Promise<ObservedAgent> {
  return observeAgent(subject, subject.declarations);
}

/** The runtime ids of the tasks that need a person now. */
export async function blockedTasks(subject: Subject): Promise<string[]> {
  // Only a terminal can say so.
  if (subject.tasks.every(({ kind }) => kind === 'exec')) return [];
  const { launches } = await observeSubject(subject);
  const activities = await readActivities(subject.site, launches);
  return launches.flatMap(({ record }) =>
    activities.get(record.tag)?.state === 'blocked' ? record.runtimeId : [],
  );
}

/**
 * Returns once the new launches have stayed up for a while, and each coding agent among them has said that it is ready.
 * Throws if one ends, or comes up blocked when it was not before.
 */
export async function awaitComeBack(
  subject: Subject,
  launched: Launch[],
  wereBlocked: string[],
  { settleMs = DEFAULT_SETTLE_MS, timeoutMs = DEFAULT_WAIT_MS, signal }: RestartSettings,
): Promise<void> {
  const startMs = performance.now();
  let readySinceMs: number | undefined;
  for (;;) {
    const agent = await observeWithExits(subject, launched, { timeoutMs, signal });
    const running = launched.flatMap((launch) => stillRunning(subject, agent, launch));
    const activities = await readActivities(subject.site, running);
    const states = running.map(({ record }) => ({
      record,
      activity: activities.get(record.tag) ?? unknownActivity(),
    }));
    for (const { record, activity } of states)
      if (activity.state === 'blocked' && !wereBlocked.includes(record.runtimeId))
        throw new TenureError('not-running', `${record.runtimeId} came up ${describeActivity(activity)}`);

    const nowMs = performance.now();
    const silent = states.find(
      ({ record: { claim }, activity }) =>
        claim?.kind === 'pty' && claim.adapter && activity.state === 'unknown',
    );
    if (silent && nowMs - startMs > timeoutMs)
      throw new TenureError(
        'timeout',
        `${silent.record.runtimeId} runs, but has not said that it is ready. See: ${commandFor(subject.site, 'peek', silent.record.runtimeId)}`,
      );
    readySinceMs = silent ? undefined : (readySinceMs ?? nowMs);
    const leftMs = (readySinceMs ?? Infinity) + settleMs - nowMs;
    if (leftMs <= 0) return;
    await sleep(Math.min(CHECK_EVERY_MS, leftMs), signal);
  }
}

/** A keeper records an exit a moment after it, and only that tells a job that has finished from one that has failed. */
async function observeWithExits(
  subject: Subject,
  launched: Launch[],
  { timeoutMs, signal }: { timeoutMs: number; signal: RestartSettings['signal'] },
): Promise<ObservedAgent> {
  const isExitDue = ({ state, keeper, record }: Launch): boolean =>
    state === 'vanished' && keeper === 'alive' && launched.some((one) => one.record.tag === record.tag);
  const startMs = performance.now();
  for (;;) {
    const agent = await observeSubject(subject);
    const waitedMs = performance.now() - startMs;
    if (!agent.launches.some(isExitDue) || waitedMs > timeoutMs) return agent;
    await sleep(pollDelayMs(waitedMs), signal);
  }
}

/** The launch as it is now; nothing if it was meant to run once, and did so. */
export function stillRunning(
  { site, tasks, specStatus }: Subject,
  agent: ObservedAgent,
  { record: { runtimeId, tag, claim } }: Launch,
): Launch[] {
  const launch = agent.launches.find(({ record }) => record.tag === tag);
  if (launch?.state === 'running') return [launch];
  if (launch?.state === 'unknown') throw new TenureError('runtime-unknown', `${runtimeId}: ${launch.error}`);
  const exit = launch ? launch.record.exited : historyOf(agent, runtimeId)?.lastExit;
  // A coding agent that ends before anyone has typed has not done its work, whatever its exit code.
  const mayFinish = specStatus.agent.restart.on === 'failure' && !claim?.adapter;
  const runsOnce = tasks.some(
    (task) => task.runtimeId === runtimeId && (task.keep || isOneShot(specStatus.agent, task)),
  );
  if (exit?.exitCode === 0 && !exit.cause && (runsOnce || mayFinish)) return [];
  const ending = exit ? describeExit(exit) : 'ended';
  throw new TenureError(
    'not-running',
    `${runtimeId} did not stay up (${ending}). See: ${commandFor(site, 'logs', runtimeId)}`,
  );
}
