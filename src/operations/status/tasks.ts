import { openSite } from '../../catalog/site.js';
import { discover } from '../../runtime/observe/discover.js';
import { observe } from '../../runtime/observe/observe.js';
import { unownedRows } from '../../runtime/observe/rows.js';
import { refuseInSandbox } from '../../runtime/observe/stamp.js';
import { reportCatalog } from '../../supervisor/reconcile/spec-problems.js';
import { type Context, defineOperation } from '../table/operation.js';
import { activitiesOf, type TaskRow, taskRows, toTaskRow } from './task-rows.js';

export interface TaskList {
  status: 'ok' | 'incomplete';
  catalog: string;
  host: string;
  /** If false, a task may exist that is not listed, and `errors` says why. */
  complete: boolean;
  errors: string[];
  tasks: TaskRow[];
}

/** Every task that a host declares or has a trace of. */
async function listTasks(_: object, context: Context): Promise<TaskList> {
  const site = openSite(context.site);
  refuseInSandbox(site);
  const declarations = await discover(site);
  const observation = await observe(site, declarations);
  const activities = await activitiesOf(site, observation.agents.values(), context.signal);
  const owned = [...observation.agents.values()].flatMap((agent) => taskRows(agent, activities));
  const listed = new Set(owned.map((row) => row.runtimeId));
  const unowned = unownedRows(observation.unowned).filter((row) => !listed.has(row.runtimeId));
  const tasks = [...owned, ...unowned.map((row) => toTaskRow(row))];
  const errors = new Set([
    ...(observation.refusal ? [observation.refusal.message] : []),
    ...observation.errors,
    ...reportCatalog(site, declarations, {}).conditions.flatMap((found) =>
      found.isFailure ? found.message : [],
    ),
    ...tasks.flatMap(({ runtime }) =>
      runtime.state === 'unknown' && !observation.refusal ? (runtime.error ?? []) : [],
    ),
  ]);
  const complete = errors.size === 0;
  return { status: complete ? 'ok' : 'incomplete', ...site, complete, errors: [...errors], tasks };
}

export default defineOperation({
  summary: "List each agent's programs, or tasks, and why any of them does not run",
  effect: 'reads',
  onCluster: 'local-only',
  input: {},
  run: listTasks,
});
