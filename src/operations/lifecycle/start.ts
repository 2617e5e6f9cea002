import { TenureError } from '../../base/errors.js';
import type { Site } from '../../catalog/paths.js';
import { commandFor } from '../../catalog/site.js';
import { requireTagging } from '../../platform/prlimit.js';
import { writeHistory } from '../../runtime/observe/history.js';
import { historyOf, type ObservedAgent } from '../../runtime/observe/observation.js';
import type { TaskState } from '../../runtime/observe/proof.js';
import { prepareHost, refuseToSuperviseFromInside } from '../../runtime/observe/start-up.js';
import { isSupervised } from '../../runtime/observe/supervisor-claim.js';
import { askToWake } from '../../runtime/sleep/sleeping.js';
import type { DesiredState } from '../../spec/types.js';
import { findSubject, observeAgent } from '../restart/relaunch.js';
import { LOCK_TIMEOUT } from '../table/common-fields.js';
import { duration } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';
import { awaitStart, type StartOptions } from './await-start.js';
import { declareState, soleDeclaration } from './declare-state.js';
import { WAITING } from './fields.js';
import { locateAll, type Located } from './locate.js';
import { checkStateRequest, isConflict } from './state-edit.js';
import { AGENTS, type FailedSwitch, switchAll } from './switch.js';

export interface StartedAgent {
  busId: string;
  /** `running`: it ran already. */
  status: 'started' | 'running';
  /** What its spec declared before. */
  was: DesiredState;
  tasks: TaskState[];
  /** Whether a supervisor would launch it again if it ended. */
  supervised: boolean;
}

export interface Starts {
  /** `failed`: at least one agent does not run. */
  status: 'ok' | 'failed';
  agents: (StartedAgent | FailedSwitch)[];
}

async function startAgent(
  asked: Site,
  located: Located,
  options: StartOptions & { lockTimeoutMs?: number | undefined },
): Promise<StartedAgent> {
  const { busId, reader, declarations } = located;
  const { site } = reader;
  const declaration = soleDeclaration(declarations, busId);
  if (!declaration) throw new TenureError('not-found', `${busId} has no spec any more.`);
  const before = await prepareToLaunch(asked, located);
  const edit = await declareState(reader, declaration, checkStateRequest('running', {}), options);
  if (isConflict(edit)) throw new TenureError('not-found', `${busId} has just lost its spec.`);

  const was = declaration.agent?.desiredState ?? 'running';
  try {
    const subject = await findSubject(reader, busId);
    for (const runtimeId of subject.runtimeIds) askToWake({ site, runtimeId }, 'start');
    const { tasks, ranAlready } = await awaitStart(subject, before, options);
    const status = ranAlready && !edit.changed ? 'running' : 'started';
    return { busId, status, was, tasks, supervised: isSupervised(site, busId, subject.runtimeIds) };
  } catch (error) {
    if (was !== 'retired' || !(error instanceof TenureError)) throw error;
    const undo = commandFor(site, 'agent', 'retire', busId);
    throw new TenureError(error.code, `It is no longer retired (to undo that: ${undo}). ${error.message}`);
  }
}

/** Refuses, before the spec is changed, what this machine or this caller must not launch. Gives how things stand. */
async function prepareToLaunch(
  asked: Site,
  { busId, reader, declarations }: Located,
): Promise<ObservedAgent> {
  const { site } = reader;
  const runtimeIds = (soleDeclaration(declarations, busId)?.agent?.tasks ?? []).map((task) => task.runtimeId);
  if (!isSupervised(site, busId, runtimeIds)) {
    refuseToSuperviseFromInside(site, declarations);
    requireTagging();
    // Another host may be another machine's, which has yet to claim it.
    if (site.host === asked.host) prepareHost(site, false);
  }
  const agent = await observeAgent({ reader, busId }, declarations);
  // A verdict of the launch gate from before must not pass for the answer to this start.
  for (const runtimeId of runtimeIds) {
    const history = historyOf(agent, runtimeId);
    if (history?.hold) writeHistory(site, runtimeId, { ...history, hold: null });
  }
  return agent;
}

export default defineOperation({
  summary: 'Start agents that were stopped, and return once they run',
  effect: 'writes',
  onCluster: 'local-only',
  insteadOnCluster: 'agent resume',
  input: {
    ids: AGENTS,
    settleMs: duration('How long an agent must stay up to count as started (default: 1s)'),
    timeoutMs: duration('How long to wait (default: 60s, and as long as a setup takes)'),
    lockTimeoutMs: LOCK_TIMEOUT,
  },
  events: WAITING,

  async run(input, context): Promise<Starts> {
    return switchAll(await locateAll(context.site, input.ids), context, (agent, onWaiting) =>
      startAgent(context.site, agent, { ...input, onWaiting, signal: context.signal }),
    );
  },
});
