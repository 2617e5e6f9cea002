import { unknownActivity } from '../../runtime/activity/activity.js';
import { asResult } from '../../base/result.js';
import type { Task } from '../../spec/types.js';
import type { ShownTask, ShowOptions, ShowResult } from '../../operations/status/show.js';
import { toTaskRow } from '../../operations/status/task-rows.js';
import { asFailure } from '../calls/call.js';
import type { Nomad } from '../nomad/http.js';
import { berthOf, readJobState, troubleOf } from '../placement/trouble.js';
import type { Entry } from '../store/entry.js';
import { requireEntry } from '../store/lookup.js';
import * as table from '../../operations/table.js';
import { onNode } from '../calls/on-node.js';
import { connectOld } from './connect.js';

/** The spec and its digest need no node, since a publisher must be able to change an agent whose node is silent. */
export function showAgent(options: ShowOptions): Promise<ShowResult> {
  return asResult('tenure.agent-show.v1', async () => {
    const nomad = connectOld(options);
    const entry = await requireEntry(nomad, options.id);
    const { busId, path, sha256, spec: source, agent, node } = entry;
    const answer = node && (await onNode(nomad, entry, table.showAgent, { id: busId }).catch(asFailure));
    const seen = answer?.status === 'ok' ? answer : undefined;
    const why = answer?.status === 'error' ? answer.message : seen ? null : await whyUnplaced(nomad, entry);
    return {
      status: 'ok',
      busId,
      path,
      sha256,
      source,
      name: agent?.name ?? null,
      description: agent?.description ?? null,
      desiredState: agent?.desiredState ?? null,
      desiredStateReason: agent?.desiredStateReason ?? null,
      resources: agent?.resources ?? [],
      activity: seen?.activity ?? unknownActivity(),
      tasks: seen?.tasks ?? (agent?.tasks ?? []).map((task) => unseenTask(entry, task, why)),
      // A node's catalog holds no other agent.
      issues: (seen?.issues ?? entry.issues).filter(({ code }) => code !== 'dangling-supervisor'),
      node: node?.name ?? null,
    };
  });
}

async function whyUnplaced(nomad: Nomad, entry: Entry): Promise<string | null> {
  if (entry.agent?.desiredState !== 'running') return null;
  const berth = berthOf(entry);
  return troubleOf(entry, berth, await readJobState(nomad, entry.busId, berth)).message;
}

function unseenTask({ busId, agent, node }: Entry, task: Task, error: string | null): ShownTask {
  const { runtimeId, kind, program } = task;
  const state = node ? 'unknown' : 'absent';
  return {
    ...toTaskRow({ runtimeId, task, kind, launch: null, state, pids: [], error }),
    agent: busId,
    retired: agent?.desiredState === 'retired',
    desiredState: agent?.desiredState === 'running' ? 'running' : 'absent',
    agentDesiredState: agent?.desiredState ?? null,
    agentDesiredStateReason: agent?.desiredStateReason ?? null,
    orphaned: false,
    state,
    pids: [],
    command: program && 'command' in program ? program.command : null,
    argv: program && 'argv' in program ? program.argv : null,
    cwd: null,
    adapter: null,
    tags: Object.fromEntries(task.tags),
    memoryBytes: 0,
    cpuSeconds: 0,
    logs: [],
  };
}
