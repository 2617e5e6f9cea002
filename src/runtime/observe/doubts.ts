import fs from 'node:fs';
import { adapterCalled } from '../../adapters/adapters.js';
import { serversOfProcess, serversOfTask } from '../../adapters/servers.js';
import { ifPresent } from '../../base/errors.js';
import { toPlainLine } from '../../base/text.js';
import {
  hasBegunNotes,
  notedServers,
  notedTraces,
  noteServers,
  noteTrace,
  noteUntraced,
  ranUntraced,
  type ServerNote,
  type TraceNote,
} from '../../catalog/doubt-notes.js';
import { readFootprint } from '../../catalog/footprint.js';
import { logPath } from '../../catalog/paths.js';
import type { Escapee } from '../../platform/escapees.js';
import { describeHiding, hidingOption } from '../../platform/hiding.js';
import { readArgv } from '../../platform/invocation.js';
import type { ProcessEntry } from '../../platform/table.js';
import { OWN_TRACE_FILE, readTrace } from '../../platform/traces.js';
import type { Launch } from '../judge.js';
import { containmentOfAgent, containmentOfLaunch } from './containment.js';
import { declaredTasks, type ObservedAgent } from './observation.js';
import { daemonUsesOf, describeDaemon, notedDaemons, noteDaemons } from './shared-daemons.js';

const LONGEST_COMMAND = 120;

/** Something of an agent that may go on, and that tenure can neither rule out nor end. */
export interface Doubt {
  kind: 'server' | 'daemon' | 'escapee' | 'suspect' | 'unseen';
  message: string;
  /** A command that ends it, or shows it. */
  fix?: string;
}

/** Before a launch is stopped, while its processes can still be asked. `launch` is null for a stray. */
export function noteBeforeStop(agent: ObservedAgent, launch: Launch | null, members: ProcessEntry[]): void {
  const { site, busId } = agent;
  noteDaemons(agent, daemonUsesOf(agent, launch, members));
  const calls = members.flatMap(({ pid }) => serversOfProcess(pid));
  noteServers(site, busId, launch?.record.runtimeId ?? busId, calls);
  const [oldest] = members;
  if (launch || !oldest) return;
  const trace = members.map(({ pid }) => readTrace(pid)).find(Boolean) ?? null;
  noteIfEscaped(agent, { trace, sinceTicks: oldest.startTicks });
}

/** Before a launch's record goes. Throws if that cannot be done, since the evidence would go with it. */
export function noteBeforeCollect(agent: ObservedAgent, launch: Launch): void {
  const { site, busId } = agent;
  const { claim, runtimeId } = launch.record;
  noteDaemons(agent, daemonUsesOf(agent, launch, []));
  // An earlier release's keeper noted nothing, and a damaged record does not say whose it was.
  const task = declaredTasks(agent).find((declared) => declared.runtimeId === runtimeId);
  if (task && claim?.trace === undefined) noteServers(site, busId, runtimeId, serversOfTask(task));
  if (!claim || launch.fromEarlierBoot) return;

  if (claim.trace === null && containmentOfLaunch(launch) === 'tag') noteUntraced(site, busId);
  noteIfEscaped(agent, traceOf(launch));
}

function traceOf({ record: { claim, started } }: Launch): TraceNote {
  return { trace: claim?.trace ?? null, sinceTicks: started?.startTicks ?? 0 };
}

/** If nothing has escaped from a launch by its end, nothing can later. A search that failed does not show that. */
function noteIfEscaped({ site, busId, escapees, blindness }: ObservedAgent, note: TraceNote): void {
  if (blindness !== null || escapees.some((escapee) => fits(escapee, note))) noteTrace(site, busId, note);
}

function fits({ origin, lineStartTicks }: Escapee, { trace, sinceTicks }: TraceNote): boolean {
  return lineStartTicks >= sinceTicks && (origin?.mark != null || origin?.trace === trace);
}

export function doubtsOf(agent: ObservedAgent): Doubt[] {
  const { site, busId } = agent;
  const recorded = agent.launches.filter(({ record, fromEarlierBoot }) => record.started && !fromEarlierBoot);
  const notes = agent.escapees.length > 0 ? [...notedTraces(site, busId), ...recorded.map(traceOf)] : [];
  const suspects = [...agent.suspects, ...agent.launches.flatMap((launch) => launch.suspects ?? [])];
  const escapees = agent.escapees.filter(
    (escapee) =>
      notes.some((note) => fits(escapee, note)) && !suspects.some(({ pid }) => pid === escapee.pid),
  );
  return [
    ...serverWorkOf(agent).map(({ runtimeId, call }): Doubt => {
      return { kind: 'server', message: `${runtimeId} ran ${call}, whose work may go on in a server` };
    }),
    ...notedDaemons(site, busId).map((daemon): Doubt => {
      return {
        kind: 'daemon',
        message: describeDaemon(daemon),
        fix: adapterCalled(daemon.program).stopDaemonCommand,
      };
    }),
    ...escapees.map((entry) =>
      aboutProcess('escapee', entry, 'may be its own, left behind by sudo, su or the like'),
    ),
    ...suspects.map((entry) => aboutProcess('suspect', entry, "may be this agent's, or somebody else's")),
    ...unseenOf(agent).map((message): Doubt => ({ kind: 'unseen', message })),
  ];
}

function aboutProcess(kind: Doubt['kind'], { pid, name }: ProcessEntry, why: string): Doubt {
  const command = toPlainLine(readArgv(pid)?.join(' ') || name, LONGEST_COMMAND);
  return { kind, message: `pid ${pid} (${command}) ${why}`, fix: `ps -o pid,user,lstart,args -p ${pid}` };
}

function serverWorkOf(agent: ObservedAgent): ServerNote[] {
  const { site, busId } = agent;
  if (hasBegunNotes(site, busId)) return notedServers(site, busId);
  // Of a launch that an earlier release has collected, only the footprint and the log are left.
  const bySpec = declaredTasks(agent).flatMap((task) =>
    serversOfTask(task).map((call) => ({ runtimeId: task.runtimeId, call })),
  );
  const footprint = bySpec.length > 0 ? readFootprint(site, busId) : 'missing';
  if (typeof footprint === 'object' && footprint.unpublished) return [];
  return bySpec.filter(({ runtimeId }) => ifPresent(() => fs.lstatSync(logPath(site.catalog, runtimeId))));
}

function unseenOf(agent: ObservedAgent): string[] {
  const hiding = hidingOption();
  if (hiding && containmentOfAgent(agent) === 'tag')
    return [
      `${describeHiding(hiding)}, which hides even some of this user's processes, and not all of its launches had a cgroup`,
    ];
  return ranUntraced(agent.site, agent.busId)
    ? [`its keeper could not write ${OWN_TRACE_FILE}, so what sudo or su left behind cannot be found`]
    : [];
}
