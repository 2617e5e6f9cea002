import { TenureError } from '../../base/errors.js';
import type { OnNode } from '../../base/result.js';
import { pollDelayMs, sleep } from '../../base/time.js';
import { refuseRootInUsersCatalog } from '../../catalog/owner.js';
import { commandFor, openSite } from '../../catalog/site.js';
import { callerTag } from '../../platform/tags.js';
import { type TaskAddress, terminalIn } from '../../runtime/link.js';
import { SpecReader } from '../../runtime/observe/discover.js';
import { findSupervisor } from '../../runtime/observe/supervisor-claim.js';
import { readRecords } from '../../runtime/record-store.js';
import { isAsleep, sleepingRecord, wasPutToSleep } from '../../runtime/sleep/sleeping.js';
import { Stopper } from '../../runtime/stopper.js';
import { asSeenBy } from '../../supervisor/launch/environment.js';
import { stopLaunch } from '../../supervisor/reconcile/wind-down.js';
import { fallAsleep } from '../../supervisor/sleep/fall-asleep.js';
import { DEFAULT_WAIT_MS } from '../lifecycle/drain.js';
import { lookoutOf } from '../lifecycle/lookout.js';
import { findSubject, observeAgent, type Subject } from '../restart/relaunch.js';
import { TASK, TIMEOUT } from '../table/common-fields.js';
import { defineOperation } from '../table/operation.js';
import { wakeIfQueued } from './wake.js';

export interface Asleep extends OnNode {
  /** `unchanged`: it slept already. */
  status: 'asleep' | 'unchanged';
  busId: string;
  runtimeId: string;
}

export default defineOperation({
  summary: "Free an idle agent's memory until it is needed, if that loses nothing",
  effect: 'writes',
  onCluster: { nodeOf: 'id' },
  input: { id: TASK, timeoutMs: TIMEOUT },

  async run({ id, timeoutMs = DEFAULT_WAIT_MS }, { site: given, signal }): Promise<Asleep> {
    const reader = new SpecReader(openSite(given));
    const declarations = await reader.read();
    const address = terminalIn(declarations, id);
    const { site, busId, runtimeId } = address;
    refuseRootInUsersCatalog(site.catalog);
    const subject = await findSubject(reader, busId, declarations);
    const { stopper } = lookoutOf(subject.reader);
    const before = sleepingRecord(address);
    const hasSlept = !!before && isAsleep(before);
    if (!hasSlept) await begin(subject, address, stopper, signal);
    await awaitEnd(subject, runtimeId, stopper, timeoutMs, signal);
    // Whoever queued a prompt while it fell asleep found it awake.
    await wakeIfQueued(address, signal);
    return { status: hasSlept ? 'unchanged' : 'asleep', busId, runtimeId };
  },
});

async function begin(
  { declarations, specStatus }: Subject,
  { site, runtimeId }: TaskAddress,
  stopper: Stopper,
  signal: AbortSignal,
): Promise<void> {
  const task = specStatus.agent.tasks.find((declared) => declared.runtimeId === runtimeId);
  if (!task) throw new TenureError('not-running', `${runtimeId} is no longer declared.`);
  if (readRecords(site, [runtimeId]).records.some(({ tag }) => tag === callerTag()))
    throw new TenureError('self-target', `This runs inside ${runtimeId}, which is therefore at work.`);
  const supervisor = findSupervisor(site);
  const launcher = (supervisor && asSeenBy(supervisor.pid, site)) ?? site;
  const refusal = await fallAsleep({
    declarations,
    specStatus,
    task,
    launcher,
    stopper,
    leastIdleMs: 0,
    signal,
  });
  if (refusal)
    throw new TenureError('in-use', `${runtimeId} stays awake: ${refusal.obstacle.replace(/[.?]*$/, '.')}`);
}

async function awaitEnd(
  subject: Subject,
  runtimeId: string,
  stopper: Stopper,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<void> {
  for (const startMs = performance.now(); ; await sleep(pollDelayMs(performance.now() - startMs), signal)) {
    const agent = await observeAgent(subject, await subject.readSpecs());
    const launch = agent.launches.find(
      ({ record }) => record.runtimeId === runtimeId && wasPutToSleep(record),
    );
    const isExitComing = !launch?.record.exited && launch?.keeper === 'alive';
    if (!launch || (launch.isCollectable && !isExitComing)) return;
    if (launch.members.length > 0) stopLaunch(stopper, agent, launch, 'sleep');
    if (performance.now() - startMs > timeoutMs)
      throw new TenureError(
        'timeout',
        `${runtimeId} has not ended yet. See: ${commandFor(subject.site, 'tasks')}`,
      );
  }
}
