import fs from 'node:fs';
import { endConversation } from '../../adapters/conversations.js';
import { bestEffort, TenureError } from '../../base/errors.js';
import { PRIVATE_FOLDER } from '../../base/files.js';
import { pollDelayMs, sleep, throwIfAborted } from '../../base/time.js';
import type { Declarations } from '../../catalog/declarations.js';
import { hostPath, type Site } from '../../catalog/paths.js';
import { commandFor } from '../../catalog/site.js';
import { whyNoRoomForKeeper } from '../../platform/headroom.js';
import { requireTagging } from '../../platform/prlimit.js';
import type { Launch } from '../../runtime/judge.js';
import type { SpecReader } from '../../runtime/observe/discover.js';
import { removeHistory, writeHistory } from '../../runtime/observe/history.js';
import { lookUpAgent, lookUpTask, taskNotFound } from '../../runtime/observe/lookup.js';
import { historyOf, type ObservedAgent } from '../../runtime/observe/observation.js';
import { describeBlockers, toTaskState } from '../../runtime/observe/proof.js';
import { type RuntimeRow, runtimeRows } from '../../runtime/observe/rows.js';
import { isSelected, type Selection } from '../../runtime/observe/selection.js';
import { prepareHost, refuseToSuperviseFromInside } from '../../runtime/observe/start-up.js';
import { supervisorOf } from '../../runtime/observe/supervisor-claim.js';
import type { SentSignal } from '../../runtime/stopper.js';
import type { Task } from '../../spec/types.js';
import type { ValidSpec } from '../../supervisor/launch/context.js';
import { asSeenBy } from '../../supervisor/launch/environment.js';
import { passGate } from '../../supervisor/launch/gate.js';
import { checkRender } from '../../supervisor/launch/rendering.js';
import { whyNoRoomForFile, whyNoRoomForLaunch } from '../../supervisor/launch/room.js';
import { reconcileOnce } from '../../supervisor/once.js';
import { plan } from '../../supervisor/reconcile/plan.js';
import { DEFAULT_WAIT_MS, Drain } from '../lifecycle/drain.js';
import { lookoutOf } from '../lifecycle/lookout.js';
import type { RestartRow } from './result.js';
import type { RestartSettings } from './rollout.js';

/** An agent, and those of its tasks that are to be restarted. */
export interface Subject {
  site: Site;
  reader: SpecReader;
  busId: string;
  declarations: Declarations;
  specStatus: ValidSpec;
  /** The specs as they are now. */
  readSpecs: () => Promise<Declarations>;
  /** Together they cover the tasks. */
  selections: Selection[];
  tasks: Task[];
  runtimeIds: string[];
}

/** Throws if the tasks could not be launched again. Nothing is stopped until the function that it gives is called. */
export async function prepareRestart(
  subject: Subject,
  options: RestartSettings,
): Promise<() => Promise<Pick<RestartRow, 'tasks' | 'signals'> & { launches: Launch[] }>> {
  const { site, reader, busId, selections } = subject;
  // A supervisor launches them if there is one, so that they get its environment and not this caller's.
  const supervisor = supervisorOf(site, busId, subject.runtimeIds);
  const isSupervised = supervisor !== undefined;
  if (!isSupervised) refuseToSuperviseFromInside(site, subject.declarations);
  const launchers = isSupervised ? asSeenBy(supervisor.pid, site) : site;
  const foreseen = { ...subject, site: launchers ?? site };
  await refuseIfHeld(foreseen, launchers === undefined, options);
  await refuseIfNoRoom(foreseen, isSupervised);
  if (!isSupervised) requireTagging();

  return async () => {
    throwIfAborted(options.signal);
    const { signals, oldTags } = await stopAll(subject, options);
    if (isSupervised) for (const runtimeId of subject.runtimeIds) nudge(site, runtimeId);
    else {
      prepareHost(site, false);
      for (const selection of selections)
        await reconcileOnce(
          reader,
          {
            declarations: await subject.readSpecs(),
            readSpecs: subject.readSpecs,
            selection,
            memory: lookoutOf(reader).memory,
            onChange: () => undefined,
          },
          options.signal,
        );
    }
    const rows = await awaitLaunches(subject, oldTags, options);
    return { tasks: rows.map(toTaskState), signals, launches: rows.flatMap(({ launch }) => launch ?? []) };
  };
}

export function isRestartable({ lifecycle, program }: Task): boolean {
  return lifecycle === 'service' && Boolean(program);
}

/** The same agent with only some of its tasks. */
export function narrowSubject(subject: Subject, wanted: ReadonlySet<string>): Subject {
  const { busId } = subject;
  const tasks = subject.tasks.filter(({ runtimeId }) => wanted.has(runtimeId));
  if (tasks.length === subject.tasks.length) return subject;
  if (tasks.length === 0)
    throw new TenureError('not-running', `${busId} no longer declares ${[...wanted].join(' or ')}.`);
  const runtimeIds = tasks.map(({ runtimeId }) => runtimeId);
  return { ...subject, tasks, runtimeIds, selections: runtimeIds.map((runtimeId) => ({ busId, runtimeId })) };
}

export async function findSubject(asked: SpecReader, name: string, known?: Declarations): Promise<Subject> {
  let declarations = known ?? (await asked.read());
  const agent = lookUpAgent(declarations, name);
  const task = agent ? undefined : lookUpTask(declarations, name);
  const { busId, host } = agent ?? task ?? {};
  if (busId === undefined || host === undefined) throw taskNotFound(declarations, name);
  const reader = asked.forHost(host);
  const { site } = reader;
  if (reader !== asked) declarations = await reader.read();
  const specStatus = declarations.specStatusOf(busId, host);
  if (specStatus.kind !== 'valid')
    throw new TenureError(
      specStatus.kind === 'missing' ? 'not-found' : 'invalid-spec',
      `${busId} cannot be launched: ${specStatus.message}`,
    );
  const { desiredState, tasks } = specStatus.agent;
  if (desiredState !== 'running')
    throw new TenureError(
      'not-running',
      `${busId} is ${desiredState}. To run it: ${commandFor(site, 'start', busId)}`,
    );
  const selection = { busId, runtimeId: task?.runtimeId };
  const chosen = tasks.filter((one) => isRestartable(one) && isSelected(selection, busId, one.runtimeId));
  const runtimeIds = chosen.map(({ runtimeId }) => runtimeId);
  if (chosen.length > 0)
    return {
      site,
      reader,
      declarations,
      specStatus,
      readSpecs: () => reader.read(),
      busId,
      selections: [selection],
      tasks: chosen,
      runtimeIds,
    };
  throw new TenureError(
    'not-running',
    `${name} is adopt-only or no longer declared, so it would not be launched again.`,
  );
}

/** A working task must not be stopped for a launch that is sure to be held. */
async function refuseIfHeld(
  { site, declarations, specStatus, tasks }: Subject,
  isEnvironmentUnknown: boolean,
  { fresh }: RestartSettings,
): Promise<void> {
  // A dry run does not create the folders that render would.
  const rendersFolders = specStatus.agent.render.length > 0;
  for (const [index, verdict] of (
    await passGate(
      { site, declarations, specStatus, onRender: null, mayRunHelp: !isEnvironmentUnknown },
      tasks,
    )
  ).entries()) {
    if (!('hold' in verdict)) continue;
    const { code, message, lacksVariable, endsAtLaunch } = verdict.hold;
    if (
      (isEnvironmentUnknown && lacksVariable) ||
      endsAtLaunch ||
      (fresh && code === 'resume-failed') ||
      (code === 'bad-path' && rendersFolders && tasks[index]?.cwd)
    )
      continue;
    throw new TenureError(
      'not-running',
      `Nothing was stopped, since the launch would be held: ${code}: ${message}`,
    );
  }
}

async function refuseIfNoRoom(
  { site, declarations, specStatus: { agent, path } }: Subject,
  isSupervised: boolean,
): Promise<void> {
  // A supervisor has limits of its own, and tries again.
  let cause = whyNoRoomForLaunch(site) ?? (isSupervised ? undefined : whyNoRoomForKeeper());
  const render = agent.render.length > 0 ? await checkRender(site, declarations, agent, path) : undefined;
  for (const output of render?.ok ? render.plan.outputs : [])
    if (output.sha256 !== output.previousSha256) cause ??= whyNoRoomForFile(output.path);
  if (cause !== undefined) throw new TenureError('io', `Nothing was stopped, since ${cause}.`);
}

/** No proof of absence. With `runtimeIds`, it may miss the record of a task that is no longer declared. */
export async function observeAgent(
  { reader, busId, runtimeIds }: Pick<Subject, 'reader' | 'busId'> & Partial<Pick<Subject, 'runtimeIds'>>,
  declarations: Declarations,
): Promise<ObservedAgent> {
  const { agents, refusal } = await lookoutOf(reader).glance(declarations, busId, runtimeIds);
  const agent = agents.get(busId);
  if (refusal || !agent) throw refusal ?? new Error(`${busId} was not observed`);
  return agent;
}

async function stopAll(
  subject: Subject,
  options: RestartSettings,
): Promise<{ signals: SentSignal[]; oldTags: Set<string> }> {
  const drain = new Drain(lookoutOf(subject.reader), 'restart', options);
  let agent = await observeAgent(subject, await subject.readSpecs());
  // A verdict of the launch gate from before must not pass for the answer to this restart.
  for (const runtimeId of subject.runtimeIds) {
    const history = historyOf(agent, runtimeId);
    if (history?.hold) writeHistory(subject.site, runtimeId, { ...history, hold: null });
  }
  const { setup } = subject.specStatus.agent;
  if (setup) removeHistory(subject.site, setup.runtimeId);
  const old = agent.launches.filter(({ record }) => subject.runtimeIds.includes(record.runtimeId));
  const oldTags = new Set(old.map(({ record }) => record.tag));
  // Before the stop, since a supervisor launches the task again as soon as it has ended.
  for (const { name: task, runtimeId } of options.fresh ? subject.tasks : []) {
    const talking = old.filter(({ record }) => record.runtimeId === runtimeId && record.claim?.adapter);
    endConversation(
      subject.site,
      { busId: subject.busId, task },
      talking.map(({ record }) => record.tag),
    );
  }
  for (;;) {
    const launches = agent.launches.filter(({ record }) => oldTags.has(record.tag));
    if (launches.length + agent.strays.length === 0) return { signals: drain.signals, oldTags };
    const left = runtimeRows(agent).filter(
      ({ launch, state }) => state === 'stray' || (launch && launches.includes(launch)),
    );
    if (!(await drain.advance([{ agent, launches, strays: agent.strays }], describeBlockers(left))))
      throw new TenureError(
        'timeout',
        `These have not ended: ${[describeBlockers(left), ...drain.errors].join('; ')}.`,
      );
    agent = await observeAgent(subject, await subject.readSpecs());
  }
}

/** The supervisor watches `tasks/`, and an empty folder there is no record. */
export function nudge(site: Site, runtimeId: string): void {
  bestEffort(() => {
    fs.mkdirSync(hostPath(site, 'tasks', runtimeId), PRIVATE_FOLDER);
    fs.rmdirSync(hostPath(site, 'tasks', runtimeId));
  });
}

async function awaitLaunches(
  subject: Subject,
  oldTags: Set<string>,
  options: RestartSettings,
): Promise<RuntimeRow[]> {
  let startMs = performance.now();
  for (;;) {
    const agent = await observeAgent(subject, await subject.readSpecs());
    const rows = runtimeRows(agent).filter(({ runtimeId }) => subject.runtimeIds.includes(runtimeId));
    const failed = rows.find(({ launch }) => launch?.record.exited?.error);
    if (failed)
      throw new TenureError(
        'not-running',
        `${failed.runtimeId} failed to start: ${failed.launch?.record.exited?.error}.`,
      );
    // A record that came during the scan is `starting` even if it has a pid, since the scan says nothing of it.
    const waiting = rows.filter(
      ({ launch, state }) =>
        !launch?.record.started || state === 'starting' || oldTags.has(launch.record.tag),
    );
    if (waiting.length === 0) return rows;

    const steps = plan(agent.specStatus, agent, Date.now());
    let isSettingUp = false;
    for (const { runtimeId } of waiting) {
      const step = steps.find((candidate) => candidate.runtimeId === runtimeId);
      const hold = step && 'hold' in step ? step.hold : historyOf(agent, runtimeId)?.hold;
      // A setup takes as long as it takes, unless the caller has set a limit.
      if (hold?.code === 'setting-up') isSettingUp = true;
      else if (hold)
        throw new TenureError('not-running', `${runtimeId} is held: ${hold.code}: ${hold.message}`);
    }
    if (isSettingUp && options.timeoutMs === undefined) startMs = performance.now();
    const waitedMs = performance.now() - startMs;
    if (waitedMs > (options.timeoutMs ?? DEFAULT_WAIT_MS))
      throw new TenureError(
        'timeout',
        `${waiting[0]?.runtimeId} was stopped, but has not been launched again. See: ${commandFor(subject.site, 'doctor')}`,
      );
    await sleep(pollDelayMs(isSettingUp ? Infinity : waitedMs), options.signal);
  }
}
