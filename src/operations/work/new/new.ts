import { TenureError } from '../../../base/errors.js';
import { toFailure } from '../../../base/result.js';
import type { SpecIssue } from '../../../catalog/issue.js';
import type { Site } from '../../../catalog/paths.js';
import { commandFor, createSite } from '../../../catalog/site.js';
import { findTerminal, withTerminal } from '../../../runtime/link.js';
import { ensureSupervisor } from '../../../supervisor/background.js';
import { listener } from '../../table/fields.js';
import { type Context, defineOperation } from '../../table/operation.js';
import { Deadline } from '../../turns/deadline.js';
import { awaitNextLaunch, isNotRunning } from '../../turns/launches.js';
import { awaitOutcome, type TurnDone, type TurnStopped } from '../../turns/outcome.js';
import type { Commission } from './commission.js';
import { handOver } from './hand-over.js';
import { INPUT, type NewInput } from './input.js';
import { prepare, refuseNarrowSupervisor } from './prepare.js';

export interface NewAgentFields {
  busId: string;
  /** Of the task that is the agent itself. */
  runtimeId: string;
  /** The agent that this ran inside, unless `outlive` was given. */
  owner: string | null;
  /** Of the spec. */
  path: string;
  workspace: string;
  branch: string;
  /** The branch that `merge` moves. Null if it began at a tag or a commit. */
  base: string | null;
  /** For `wait --prompt`. Null without a task. */
  promptId: string | null;
  /** `log` is set if this call started it. */
  supervisor: { pid: number; log: string | null };
  notes: string[];
  warnings: SpecIssue[];
  /** The commands that are likely to be wanted next. */
  next: string[];
}

export interface NewAgent extends NewAgentFields {
  /** `unchanged`: an earlier call has published the same spec. */
  status: 'published' | 'unchanged';
}

/** With a task and `wait`, it says how the turn went. */
export type NewAgentOutcome = NewAgent | (NewAgentFields & (TurnDone | TurnStopped));

const EVENTS = {
  onStarted: listener<[agent: NewAgent]>('Told once the agent is handed to a supervisor, before any wait'),
};

export async function newAgent(
  input: NewInput,
  context: Context<typeof EVENTS>,
  commission?: Commission,
): Promise<NewAgentOutcome> {
  const prepared = await prepare(input, context, commission);
  const { agent, mainTask, plan, warnings } = prepared;
  const { busId, identity } = agent;
  const site = createSite(context.site);
  const { isNew, specPath, ...handed } = await handOver(site, prepared, input, context);
  const fields = {
    ...{ busId, runtimeId: mainTask.runtimeId, path: specPath, workspace: plan.path, branch: plan.branch },
    owner: agent.owner?.text ?? null,
    ...handed,
    warnings,
    supervisor: await supervise(site, busId, context),
    next: [['ls'], ['attach', identity], ['diff', identity]].map((words) => commandFor(site, ...words)),
  };
  const started: NewAgent = { status: isNew ? 'published' : 'unchanged', ...fields };
  await context.events.onStarted?.(started);
  if (!input.wait) return started;
  try {
    return { ...started, ...(await awaitFirstTurn(site, started, context.signal)) };
  } catch (error) {
    if (!(error instanceof TenureError)) throw error;
    throw new TenureError(error.code, error.message, { ...error.details, ...fields });
  }
}

async function supervise(
  site: Site,
  busId: string,
  { environment, signal }: Context,
): Promise<NewAgent['supervisor']> {
  try {
    const supervisor = await ensureSupervisor(site, environment, signal);
    refuseNarrowSupervisor(supervisor, busId);
    return { pid: supervisor.pid, log: supervisor.log };
  } catch (error) {
    const { code, message } = toFailure('', error);
    throw new TenureError(
      code,
      `${busId} is published, and starts once you mend this and run the command again: ${message}`,
    );
  }
}

/** With no task, there is only the launch to wait for. */
async function awaitFirstTurn(
  site: Site,
  { runtimeId, promptId }: NewAgent,
  signal: AbortSignal,
): Promise<TurnDone | TurnStopped | undefined> {
  const address = await findTerminal(site, runtimeId);
  if (promptId !== null) return awaitOutcome(address, promptId, new Deadline(signal));
  for (;;) {
    try {
      await withTerminal(address, (link) => link.ask('queue', {}, Infinity), signal);
      return undefined;
    } catch (error) {
      if (!isNotRunning(error)) throw error;
    }
    await awaitNextLaunch(address, signal);
  }
}

export default defineOperation({
  summary: 'Start an agent on a task, in a git worktree of its own',
  effect: 'writes',
  onCluster: 'local-only',
  input: INPUT,
  events: EVENTS,
  run: (input, context) => newAgent(input, context),
});
