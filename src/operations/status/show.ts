import fs from 'node:fs';
import { conversationIfReadable } from '../../adapters/conversations.js';
import { recogniseTask } from '../../adapters/recognise.js';
import { ifPresent, TenureError } from '../../base/errors.js';
import type { OnNode } from '../../base/result.js';
import { shellCommand } from '../../base/text.js';
import type { SpecIssue } from '../../catalog/issue.js';
import { agentNotFound, checkName } from '../../catalog/names.js';
import { logPath } from '../../catalog/paths.js';
import { readPorts } from '../../catalog/ports.js';
import { commandFor, openSite } from '../../catalog/site.js';
import { readSpecFile } from '../../catalog/spec-file.js';
import { TICKS_PER_SECOND } from '../../platform/clocks.js';
import { memoryBytes } from '../../platform/usage.js';
import type { Activity } from '../../runtime/activity/activity.js';
import type { BudgetStanding } from '../../runtime/budget/standing.js';
import { SpecReader } from '../../runtime/observe/discover.js';
import { requireAgent } from '../../runtime/observe/lookup.js';
import { declaredTasks, type ObservedAgent } from '../../runtime/observe/observation.js';
import { observe } from '../../runtime/observe/observe.js';
import { refuseInSandbox } from '../../runtime/observe/stamp.js';
import type { LastTurn, QueueState, UsageLimit } from '../../runtime/prompts/standing.js';
import type { ClaimedLine } from '../../runtime/record.js';
import { MAX_SPEC_BYTES } from '../../spec/limits.js';
import type { Agent, Task } from '../../spec/types.js';
import { AGENT } from '../table/common-fields.js';
import type { Values } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';
import { catalogIssues } from '../validate/catalog-issues.js';
import { type Declared, declaredFields } from './agents.js';
import { survey } from './facts.js';
import type { ScheduleRow } from './schedules.js';
import type { ActualState, State } from './state.js';
import type { TaskRow } from './task-rows.js';
import { measureWork, placeOf, type Work } from './work.js';

const INPUT = { id: AGENT };
export type ShowInput = Values<typeof INPUT>;

export interface ShownAdapter {
  name: string;
  /** What it added to the launch; empty while there is none. */
  arguments: string[];
  env: Record<string, string>;
  /** The id of the conversation that the task has open, or had last. */
  conversationId: string | null;
}

export interface ShownTask extends TaskRow {
  /** The same as `runtime.state` and `runtime.pids`, so that these rows also read like unpublish's. */
  state: TaskRow['runtime']['state'];
  pids: number[];
  /** As the spec writes it, before expansion. One of the two is null. */
  command: string | null;
  argv: string[] | null;
  /** Where it was launched; null without a record. */
  cwd: string | null;
  /** Null if no adapter started it, or would. */
  adapter: ShownAdapter | null;
  tags: Record<string, string>;
  /** Of all its processes; shared pages count in part. */
  memoryBytes: number;
  /** Used by all its processes, and by the children that they have waited for. */
  cpuSeconds: number;
  /** The logs that exist, newest first. */
  logs: string[];
}

/** Shell commands, as the spec writes them. */
export interface Commands {
  setup: string | null;
  check: string | null;
  teardown: string | null;
}

export function commandsOf(agent: Agent | null | undefined): Commands {
  const program = agent?.setup?.program;
  return {
    setup: program ? ('command' in program ? program.command : shellCommand(...program.argv)) : null,
    check: agent?.check ?? null,
    teardown: agent?.teardown ?? null,
  };
}

export interface ShownAgent extends Declared, Work, Commands, OnNode {
  status: 'ok';
  busId: string;
  path: string;
  sha256: string;
  /** From the same read as `sha256`; null if the file is past the size limit. */
  source: string | null;
  /** The word that `ls` and `top` show. */
  state: State;
  actualState: ActualState;
  /** That of its task which most needs a person. */
  activity: Activity;
  lastTurn: LastTurn | null;
  /** Null if it cannot be told. */
  queue: QueueState | null;
  /** Null if they cannot be told. */
  schedules: ScheduleRow[] | null;
  /** The one at which its last turn ended, until the reset. */
  usageLimit: UsageLimit | null;
  /** Null if it has none, or is on another machine. */
  budget: BudgetStanding | null;
  /** By their variables. Null until the first launch gives one. */
  ports: Record<string, number | null>;
  tasks: ShownTask[];
  issues: SpecIssue[];
}

const MAX_READS = 20;

/** A row with what the spec says of its task, and nothing of a launch. */
export function toShownTask(row: TaskRow, task: Task | undefined): ShownTask {
  return {
    ...row,
    state: row.runtime.state,
    pids: row.runtime.pids,
    command: task?.program && 'command' in task.program ? task.program.command : null,
    argv: task?.program && 'argv' in task.program ? task.program.argv : null,
    cwd: null,
    adapter: null,
    tags: Object.fromEntries(task?.tags ?? []),
    memoryBytes: 0,
    cpuSeconds: 0,
    logs: [],
  };
}

function withDetails(observed: ObservedAgent, row: TaskRow): ShownTask {
  const task = declaredTasks(observed).find(({ runtimeId }) => runtimeId === row.runtimeId);
  const launch = observed.launches.find(({ record }) => record.tag === row.runtime.generationId);
  const members = launch?.members ?? [];
  const log = logPath(observed.site.catalog, row.runtimeId);
  return {
    ...toShownTask(row, task),
    cwd: launch?.record.claim?.cwd ?? null,
    adapter: adapterOf(observed, task, launch?.record.claim),
    memoryBytes: members.reduce((sum, member) => sum + memoryBytes(member), 0),
    cpuSeconds: members.reduce((sum, member) => sum + member.cpuTicks, 0) / TICKS_PER_SECOND,
    logs: [log, `${log}.1`].filter((path) => ifPresent(() => fs.statSync(path))),
  };
}

function adapterOf(
  { site, busId }: ObservedAgent,
  task: Task | undefined,
  claim: ClaimedLine | null | undefined,
): ShownAdapter | null {
  const call = task && recogniseTask(task);
  const planned = call?.isAdapted ? { name: call.adapter.name, arguments: [], variables: [] } : null;
  const used = claim ? claim.adapter : planned;
  if (!used) return null;
  const conversation = conversationIfReadable(site, { busId, task: claim?.task ?? task?.name ?? '' });
  return {
    name: used.name,
    arguments: used.arguments,
    env: Object.fromEntries(used.variables),
    conversationId: conversation && !conversation.hasEnded ? conversation.id : null,
  };
}

export default defineOperation({
  summary: "Show one agent's spec, digest and tasks",
  effect: 'reads',
  onCluster: 'coordinated',
  input: INPUT,

  /** One agent's spec, digest and tasks. A broken spec is shown too, since its digest is needed to repair it. */
  async run({ id }, context): Promise<ShownAgent> {
    checkName(id);
    const reader = new SpecReader(openSite(context.site));
    refuseInSandbox(reader.site);
    for (let reads = 1; reads <= MAX_READS; reads += 1) {
      const declarations = await reader.read();
      const { busId, host } = requireAgent(declarations, id);
      const site = { ...reader.site, host };
      const declaration = declarations.byBusId.get(busId)?.[0];
      if (!declaration && declarations.failedReads.length > 0) throw agentNotFound(declarations, busId);
      if (!declaration)
        throw new TenureError(
          'not-found',
          `${busId} has no spec. For any tasks that it left: ${commandFor(site, 'tasks')}`,
        );
      const { agent, file } = declaration;
      const read = file.sha256 === null ? readSpecFile(file.path) : ifPresent(() => readSpecFile(file.path));
      const isOversized = read !== undefined && read.bytes.length > MAX_SPEC_BYTES;
      // Everything shown must describe one version of the file.
      if (!read || (read.sha256 !== file.sha256 && !isOversized)) continue;

      const observation = await observe(site, declarations, { busIds: [busId] });
      const { agents } = await survey(site, declarations, observation, context.signal);
      const found = agents.find(({ observed }) => observed.busId === busId);
      if (!found) throw agentNotFound(declarations, busId);
      const place = placeOf(found.observed, context.environment);
      const workOf = await measureWork([{ place, state: found }], context.environment);
      const spec = found.observed.specStatus;
      const ports = new Map(agent?.ports ? readPorts(site, busId) : []);
      return {
        status: 'ok',
        busId,
        path: file.path,
        sha256: read.sha256,
        source: isOversized ? null : read.bytes.toString('utf8'),
        ...declaredFields(spec.kind === 'valid' ? spec.agent : agent),
        ...workOf(place),
        ...commandsOf(agent),
        ports: Object.fromEntries((agent?.ports ?? []).map((name) => [name, ports.get(name) ?? null])),
        state: found.state,
        actualState: found.actualState,
        activity: found.activity,
        lastTurn: found.turns.lastTurn,
        queue: found.turns.queue,
        schedules: found.turns.schedules ?? null,
        usageLimit: found.turns.usageLimit,
        budget: found.budget ?? null,
        tasks: found.tasks.map((row) => withDetails(found.observed, row)),
        issues: await catalogIssues(declarations, busId),
      };
    }
    throw new TenureError('io', `The spec of ${id} changed during each of ${MAX_READS} reads. Retry.`);
  },
});
