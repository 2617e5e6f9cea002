import { asResult, type Failure } from '../../base/result.js';
import { discover } from '../../runtime/observe/discover.js';
import { openSite } from '../../catalog/site.js';
import { observe } from '../../runtime/observe/observe.js';
import { unownedRows } from '../../runtime/observe/rows.js';
import { reportCatalog } from '../../supervisor/reconcile/spec-problems.js';
import { activitiesOf, type TaskRow, taskRows, toTaskRow } from './task-rows.js';
import { type Context, defineOperation } from '../table/operation.js';

export interface TaskList {
  schema: 'tenure.tasks.v1';
  status: 'ok' | 'incomplete';
  catalog: string;
  host: string;
  /** If false, a task may exist that is not listed, and `errors` says why. */
  complete: boolean;
  errors: string[];
  tasks: TaskRow[];
}

export type TasksResult = TaskList | Failure<'tenure.tasks.v1'>;

/** Every task that a host declares or has a trace of. */
function listTasks(_: object, context: Context): Promise<TasksResult> {
  return asResult('tenure.tasks.v1', async () => {
    const site = openSite(context.site);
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
  });
}

export default defineOperation({
  summary: "List a host's tasks and their processes",
  effect: 'reads',
  onCluster: 'local-only',
  input: {},
  run: listTasks,
});
