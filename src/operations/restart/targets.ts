import { TenureError } from '../../base/errors.js';
import { addTo } from '../../base/groups.js';
import { type Declarations, refuseFailedReads } from '../../catalog/declarations.js';
import type { SpecReader } from '../../runtime/observe/discover.js';
import type { ObservedAgent } from '../../runtime/observe/observation.js';
import { observe } from '../../runtime/observe/observe.js';
import { enclosingAgent, selfTarget } from '../../runtime/observe/start-up.js';
import { taskRows } from '../status/task-rows.js';
import { findSubject, isRestartable } from './relaunch.js';
import { failedRow, notRestarted, type RestartRow } from './result.js';
import { isTarget, type RestartOrder } from './rollout.js';

/** An agent, and those of its tasks that are to be restarted. */
export interface Target {
  reader: SpecReader;
  busId: string;
  runtimeIds: Set<string>;
}

/** In order, each agent that is to be restarted, or the row that says why it will not be. */
export async function chooseTargets(
  asked: SpecReader,
  { names, drifted }: RestartOrder,
): Promise<(Target | RestartRow)[]> {
  const isNamed = names.length > 0;
  const declarations = await asked.read();
  let chosen = isNamed ? await named(asked, declarations, names) : everyAgent(asked, declarations);
  if (drifted) chosen = await onlyDrifted(chosen, isNamed);

  const inside = enclosingAgent(asked.site, () => chosen.filter(isTarget).map(({ busId }) => busId));
  if (inside !== undefined) throw selfTarget(inside);
  return chosen;
}

/** A wrong name fails the command before anything is stopped. */
async function named(
  asked: SpecReader,
  declarations: Declarations,
  names: readonly string[],
): Promise<Target[]> {
  const targets = new Map<string, Target>();
  for (const name of names) {
    const { reader, busId, runtimeIds } = await findSubject(asked, name, declarations);
    const earlier = targets.get(busId)?.runtimeIds ?? [];
    targets.set(busId, { reader, busId, runtimeIds: new Set([...earlier, ...runtimeIds]) });
  }
  return [...targets.values()];
}

function everyAgent(reader: SpecReader, declarations: Declarations): (Target | RestartRow)[] {
  const { host } = reader.site;
  refuseFailedReads(declarations.unreadableFolders);
  return declarations.busIdsOn(host).flatMap((busId): Target | RestartRow | [] => {
    const specStatus = declarations.specStatusOf(busId, host);
    if (specStatus.kind !== 'valid')
      return failedRow(busId, new TenureError('invalid-spec', specStatus.message));
    const { desiredState, tasks } = specStatus.agent;
    const runtimeIds = new Set(tasks.filter(isRestartable).map(({ runtimeId }) => runtimeId));
    return desiredState === 'running' && runtimeIds.size > 0 ? { reader, busId, runtimeIds } : [];
  });
}

async function onlyDrifted(
  chosen: (Target | RestartRow)[],
  isNamed: boolean,
): Promise<(Target | RestartRow)[]> {
  const observed = await observeAll(chosen.filter(isTarget));
  return chosen.flatMap((target): Target | RestartRow | [] => {
    if (!isTarget(target)) return target;
    const { busId, runtimeIds } = target;
    const agent = observed.get(busId);
    if (!agent) throw new Error(`${busId} was not observed`);
    const rows = taskRows(agent).filter(({ runtimeId }) => runtimeIds.has(runtimeId));
    const unknown = rows.find(({ runtime }) => runtime.state === 'unknown');
    if (unknown) {
      const message = `Whether ${unknown.runtimeId} has drifted is unknown: ${unknown.runtime.error}`;
      return failedRow(busId, new TenureError('runtime-unknown', message));
    }
    const drifted = rows.filter(({ drift }) => drift).map(({ runtimeId }) => runtimeId);
    if (drifted.length > 0) return { ...target, runtimeIds: new Set(drifted) };
    return isNamed ? notRestarted(busId, 'unchanged', 'it has not drifted') : [];
  });
}

async function observeAll(targets: Target[]): Promise<Map<string, ObservedAgent>> {
  const byHost = new Map<string, Target[]>();
  for (const target of targets) addTo(byHost, target.reader.site.host, target);
  const observed = new Map<string, ObservedAgent>();
  for (const group of byHost.values()) {
    const [{ reader }] = group as [Target];
    const busIds = group.map(({ busId }) => busId);
    const { agents, refusal } = await observe(reader.site, await reader.read(), { busIds });
    if (refusal) throw refusal;
    for (const [busId, agent] of agents) observed.set(busId, agent);
  }
  return observed;
}
