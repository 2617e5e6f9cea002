import { asResult, type Failure } from '../../base/result.js';
import type { Declarations } from '../../catalog/declarations.js';
import { discover } from '../../runtime/observe/discover.js';
import type { Site } from '../../catalog/paths.js';
import { openSite, type SiteOptions } from '../../catalog/site.js';
import type { Observation } from '../../runtime/observe/observation.js';
import { observe } from '../../runtime/observe/observe.js';
import { unownedRows } from '../../runtime/observe/rows.js';
import { reportCatalog } from '../../supervisor/reconcile/spec-problems.js';
import { activitiesOf, type TaskRow, taskRows, toTaskRow } from './task-rows.js';
import { flat } from '../table/flat.js';
import { defineOperation } from '../table/operation.js';

export type ListTasksOptions = SiteOptions;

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
export function listTasks(options: ListTasksOptions = {}): Promise<TasksResult> {
  return asResult('tenure.tasks.v1', async () => {
    const site = openSite(options);
    const declarations = await discover(site);
    const { tasks, errors } = await surveyTasks(site, declarations, await observe(site, declarations));
    const complete = errors.length === 0;
    return { status: complete ? 'ok' : 'incomplete', ...site, complete, errors, tasks };
  });
}

async function surveyTasks(
  site: Site,
  declarations: Declarations,
  observation: Observation,
): Promise<{ tasks: TaskRow[]; errors: string[] }> {
  const activities = await activitiesOf(site, observation.agents.values());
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
  return { tasks, errors: [...errors] };
}

export default defineOperation({
  summary: "List a host's tasks and their processes",
  effect: 'reads',
  onCluster: 'local-only',
  input: {},
  run: (input, context) => listTasks(flat(input, context)),
});
