import { TenureError } from '../../base/errors.js';
import { commandFor, openSite } from '../../catalog/site.js';
import type { Launch } from '../../runtime/judge.js';
import { discover } from '../../runtime/observe/discover.js';
import { declaredTasks, type Observation, type ObservedAgent } from '../../runtime/observe/observation.js';
import { observe } from '../../runtime/observe/observe.js';
import { describeBlockers, type TaskState, toTaskState } from '../../runtime/observe/proof.js';
import { launchRow, runtimeRows, unownedRows } from '../../runtime/observe/rows.js';
import { isSelected } from '../../runtime/observe/selection.js';
import { findSupervisor, type Supervisor } from '../../runtime/observe/supervisor-claim.js';
import type { SentSignal } from '../../runtime/stopper.js';
import { staysDown } from '../../supervisor/reconcile/finished.js';
import { TIMEOUT } from '../table/common-fields.js';
import { text } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';
import { Drain, type DrainTarget } from './drain.js';
import { WAITING } from './fields.js';
import { locateAgent } from './locate.js';
import { Lookout } from './lookout.js';

export interface Stopped {
  status: 'stopped';
  catalog: string;
  host: string;
  /** What was stopped and collected, as it was found. */
  tasks: TaskState[];
  signals: SentSignal[];
}

function divide(
  { agents, unowned }: Observation,
  supervisor: Supervisor | undefined,
  isWholeHost: boolean,
): { targets: DrainTarget[]; left: TaskState[]; spared: TaskState[] } {
  const targets: DrainTarget[] = isWholeHost ? [{ agent: null, launches: unowned.launches, strays: [] }] : [];
  const left = isWholeHost ? unownedRows(unowned) : [];
  const spared: Launch[] = [];
  for (const agent of agents.values()) {
    // Without its record, the next supervisor would run a finished job again.
    const over = agent.launches.filter((launch) => launch.isCollectable && staysDown(agent, launch));
    const wanted = agent.launches.filter(
      (launch) => !over.includes(launch) && supervisor && wouldRelaunch(supervisor, agent, launch),
    );
    spared.push(...wanted);
    const kept = [...over, ...wanted];
    targets.push({
      agent,
      launches: agent.launches.filter((launch) => !kept.includes(launch)),
      strays: agent.strays,
    });
    const rows = runtimeRows({ ...agent, foreign: null });
    left.push(
      ...rows.filter(({ state, launch }) => state !== 'absent' && !(launch && kept.includes(launch))),
    );
  }
  return {
    targets,
    left: left.map(toTaskState),
    spared: spared.map((launch) => toTaskState(launchRow(launch, null))),
  };
}

function wouldRelaunch(
  { selection }: Supervisor,
  agent: ObservedAgent,
  { record: { runtimeId } }: Launch,
): boolean {
  return (
    agent.specStatus.kind === 'valid' &&
    agent.specStatus.agent.desiredState === 'running' &&
    isSelected(selection, agent.busId, runtimeId) &&
    declaredTasks(agent).some((task) => task.runtimeId === runtimeId && task.lifecycle === 'service')
  );
}

export default defineOperation({
  summary: 'Stop all agents of this machine, with every process that they left behind',
  effect: 'writes',
  onCluster: 'local-only',
  input: {
    catalog: text('DIR', 'The catalog, which must be named'),
    agent: text('ID', 'Only this agent'),
    timeoutMs: TIMEOUT,
  },
  events: WAITING,

  /** Stops and collects a host's tasks, or one agent's, whatever their specs say. */
  async run({ catalog, agent, timeoutMs }, context): Promise<Stopped> {
    if (catalog === undefined)
      throw new TenureError(
        'usage',
        'down needs --catalog spelled out, because every task inherits $CATALOG.',
      );
    const only = agent === undefined ? undefined : await locateAgent(context.site, agent);
    const declarations = only?.declarations ?? (await discover(openSite(context.site)));
    const { site } = declarations;
    const lookout = new Lookout(site);
    const drain = new Drain(lookout, 'reset', { timeoutMs, ...context.events, signal: context.signal });
    let tasks: TaskState[] | undefined;

    for (;;) {
      const observation = await observe(site, declarations, {
        busIds: only && [only.busId],
        stopper: lookout.stopper,
      });
      if (observation.table === null) throw observation.refusal ?? new Error('nothing was scanned');
      const supervisor = findSupervisor(site);
      const { targets, left, spared } = divide(observation, supervisor, only === undefined);
      tasks ??= left;
      const isDone = left.length === 0 && observation.errors.length === 0;
      if (!isDone && (await drain.advance(targets, describeBlockers(left)))) continue;

      const details = { tasks: isDone ? spared : left, signals: drain.signals };
      if (!isDone) {
        const causes = [describeBlockers(left), ...observation.errors, ...drain.errors]
          .filter(Boolean)
          .join('; ');
        const isUnknown = observation.errors.length > 0 || left.some(({ state }) => state === 'unknown');
        const message = `Not everything has ended: ${causes}. For what to do: ${commandFor(site, 'doctor')}`;
        throw new TenureError(isUnknown ? 'runtime-unknown' : 'timeout', message, details);
      }
      if (supervisor && spared.length > 0)
        throw new TenureError(
          'supervisor-running',
          `The supervisor, pid ${supervisor.pid}, would only launch these again, so they were left: ${describeBlockers(spared)}. Stop it first, or use: ${commandFor(site, 'stop', only?.busId ?? 'ID')}`,
          details,
        );
      return { status: 'stopped', ...site, tasks, signals: drain.signals };
    }
  },
});
