import { declaredFields } from '../../operations/status/agents.js';
import {
  commandsOf,
  type ShowInput,
  type ShownAgent,
  type ShownTask,
  toShownTask,
} from '../../operations/status/show.js';
import { stateOf } from '../../operations/status/state.js';
import { toTaskRow } from '../../operations/status/task-rows.js';
import * as table from '../../operations/table.js';
import { unknownActivity } from '../../runtime/activity/activity.js';
import type { Task } from '../../spec/types.js';
import { asFailure } from '../calls/call.js';
import { onNode } from '../calls/on-node.js';
import type { Nomad } from '../nomad/http.js';
import { berthOf, readJobState, type Trouble, troubleOf } from '../placement/trouble.js';
import { unseenFacts } from '../placement/unseen.js';
import type { Entry } from '../store/entry.js';
import { requireEntry } from '../store/lookup.js';

/** The spec and its digest need no node, since a publisher must be able to change an agent whose node is silent. */
export async function showAgent(nomad: Nomad, { id }: ShowInput): Promise<ShownAgent> {
  const entry = await requireEntry(nomad, id);
  const { busId, path, sha256, spec: source, agent, node } = entry;
  const answer = node && (await onNode(nomad, entry, table.showAgent, { id: busId }).catch(asFailure));
  const seen = answer?.status === 'ok' ? answer : undefined;
  const trouble = answer ? undefined : await whyUnplaced(nomad, entry);
  const why = answer?.status === 'error' ? answer.message : (trouble?.message ?? null);
  const { state, actualState } = seen ?? stateOf(unseenFacts(entry, trouble, why ?? ''));
  return {
    status: 'ok',
    busId,
    path,
    sha256,
    source,
    ...declaredFields(agent),
    ...commandsOf(agent),
    workspace: seen?.workspace ?? null,
    branch: seen?.branch ?? null,
    base: seen?.base ?? null,
    change: seen?.change ?? null,
    ports: seen?.ports ?? Object.fromEntries((agent?.ports ?? []).map((name) => [name, null])),
    state,
    actualState,
    activity: seen?.activity ?? unknownActivity(),
    lastTurn: seen?.lastTurn ?? null,
    queue: seen?.queue ?? null,
    schedules: seen?.schedules ?? null,
    usageLimit: seen?.usageLimit ?? null,
    budget: seen?.budget ?? null,
    tasks: seen?.tasks ?? (agent?.tasks ?? []).map((task) => unseenTask(entry, task, why)),
    // A node's catalog holds no other agent.
    issues: (seen?.issues ?? entry.issues).filter(({ code }) => code !== 'dangling-supervisor'),
    node: node?.name ?? null,
  };
}

async function whyUnplaced(nomad: Nomad, entry: Entry): Promise<Trouble | undefined> {
  if (entry.agent?.desiredState !== 'running') return undefined;
  const berth = berthOf(entry);
  return troubleOf(entry, berth, await readJobState(nomad, entry.busId, berth));
}

function unseenTask({ busId, agent, node }: Entry, task: Task, error: string | null): ShownTask {
  const { runtimeId, kind } = task;
  const state = node ? 'unknown' : 'absent';
  return {
    ...toShownTask(toTaskRow({ runtimeId, task, kind, launch: null, state, pids: [], error }), task),
    agent: busId,
    retired: agent?.desiredState === 'retired',
    desiredState: agent?.desiredState === 'running' ? 'running' : 'absent',
    agentDesiredState: agent?.desiredState ?? null,
    agentDesiredStateReason: agent?.desiredStateReason ?? null,
    orphaned: false,
  };
}
