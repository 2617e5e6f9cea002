import { bestEffort, messageOf } from '../../base/errors.js';
import { shellCommand } from '../../base/text.js';
import type { Declarations } from '../../catalog/declarations.js';
import { recordEvent } from '../../catalog/journal.js';
import { sharedBudgetOf } from '../../runtime/budget/declared.js';
import { isOutputUnread, pickUpOutput } from '../../runtime/exec/unread-output.js';
import { describeExit } from '../../runtime/exit.js';
import { lastExitOf, removeHistory, writeHistory } from '../../runtime/observe/history.js';
import { historyOf, type ObservedAgent, specIsUnchanged } from '../../runtime/observe/observation.js';
import type { StopProgress } from '../../runtime/stopper.js';
import { describeDrift } from '../launch/fingerprint.js';
import { tellOfParking } from '../mail/park-notice.js';
import { wakeForQueue } from '../sleep/queued.js';
import { launchTasks, reportHold, reportUnenforced, type Work } from './apply-launches.js';
import { Outcome } from './report.js';
import { shareRules } from './share-rules.js';
import type { Step, Tools } from './steps.js';
import { collect, stopLaunch, stopStray } from './wind-down.js';

type StepOf<Action> = Extract<Step, { action: Action }>;

/** Carries out one agent's plan. A step that fails is reported and tried again; the others go ahead. */
export async function applySteps(
  tools: Tools,
  declarations: Declarations,
  agent: ObservedAgent,
  steps: Step[],
): Promise<Outcome> {
  const outcome = new Outcome(agent.busId);
  const work = { ...tools, declarations, agent, outcome };
  const failed = (runtimeId: string | null, error: unknown): void => {
    outcome.found('failed', runtimeId, messageOf(error), true);
    outcome.rechecks.push({ kind: 'retry' });
  };
  const unread = agent.launches.filter((launch) => isOutputUnread(tools.site, launch));
  if (unread.length > 0) for (const failure of await pickUpOutput(tools.pool, unread)) failed(null, failure);
  try {
    await shareRules(agent);
  } catch (error) {
    // A launch would run without its budget.
    failed(null, error);
    steps = steps.filter(({ action }) => action !== 'launch');
  }
  const isDestructive = steps.some(({ action }) => ['stop', 'stop-stray', 'collect'].includes(action));
  if (isDestructive && !specIsUnchanged(agent)) {
    outcome.rechecks.push({ kind: 'now' });
    return outcome;
  }
  for (const step of steps) {
    try {
      // Before the parking is noted, so that a supervisor killed in between sends it again.
      if (step.action === 'park') await mailSupervisor(work, step);
      applyStep(work, step);
    } catch (error) {
      failed(step.runtimeId, error);
    }
  }
  const launches = steps.filter((step) => step.action === 'launch');
  if (launches.length > 0) await launchTasks(work, launches).catch((error) => failed(null, error));
  return outcome;
}

function applyStep({ site, stopper, agent, outcome }: Work, step: Step): void {
  switch (step.action) {
    case 'launch':
      return;
    case 'adopt': {
      const { claim } = step.launch.record;
      outcome.found('adopted', step.runtimeId, `pid ${step.launch.pid}`);
      reportUnenforced(claim?.limits, outcome);
      const drift = driftOf(agent, step);
      const restart = shellCommand('tenure', 'restart', `${agent.busId}.${step.task.name}`);
      if (drift) outcome.found('drifted', step.runtimeId, `${drift}; to apply: ${restart}`);
      return;
    }
    case 'stop':
      return reportStop(stopLaunch(stopper, agent, step.launch, step.reason), step.runtimeId, outcome);
    case 'stop-stray':
      return reportStop(stopStray(stopper, agent, step.stray), null, outcome);
    case 'collect':
      collect(site, stopper, agent, step.launch, step.history);
      outcome.did('collected', step.runtimeId, step.launch.error ?? describeExit(lastExitOf(step.launch)));
      if (step.history === 'keep') outcome.rechecks.push({ kind: 'now' });
      return;
    case 'park': {
      const history = historyOf(agent, step.runtimeId);
      if (history) writeHistory(site, step.runtimeId, { ...history, parkedTag: step.launch.record.tag });
      const { runtimeId, hold } = step;
      const details = { ...lastExitOf(step.launch) };
      recordEvent(site, { type: 'park', agent: agent.busId, runtimeId, message: hold.message, details });
      return reportHold(step.runtimeId, step.hold, outcome);
    }
    case 'hold':
      // No event tells that there is room again. It is asked first, so that room cannot come between the two.
      if (step.hold.code === 'asleep' && sharedBudgetOf(site, agent.busId)?.isOver)
        outcome.rechecks.push({ kind: 'retry' });
      if (step.hold.code === 'asleep' && wakeForQueue({ site, runtimeId: step.runtimeId }))
        return void outcome.rechecks.push({ kind: 'now' });
      if (step.untilMs !== undefined) outcome.rechecks.push({ kind: 'at', atMs: step.untilMs });
      return reportHold(step.runtimeId, step.hold, outcome);
    case 'wait':
      return void outcome.rechecks.push({ kind: 'soon', withinMs: Infinity });
    case 'leave':
      if (step.orphanedBecause !== null)
        outcome.found('orphaned', step.runtimeId, `left ${step.launch.state}: ${step.orphanedBecause}`);
      return;
    case 'forget':
      return bestEffort(() => removeHistory(site, step.runtimeId));
  }
}

/** How an adopted launch differs from the one that would be made now; null if it does not. */
export function driftOf(
  { site, specStatus }: ObservedAgent,
  { task, launch }: StepOf<'adopt'>,
): string | null {
  const { claim } = launch.record;
  return specStatus.kind === 'valid' && claim ? describeDrift(specStatus.agent, task, claim, site) : null;
}

async function mailSupervisor({ declarations, agent, outcome }: Work, step: StepOf<'park'>): Promise<void> {
  const { runtimeId, launch, hold } = step;
  if (agent.specStatus.kind !== 'valid') return;
  try {
    await tellOfParking(declarations, agent.specStatus.agent, launch.record, hold.message);
  } catch (error) {
    outcome.did('note', runtimeId, `its supervisor was not told that it is parked: ${messageOf(error)}`);
  }
}

function reportStop(
  { signals, errors, remainingMs }: StopProgress,
  runtimeId: string | null,
  outcome: Outcome,
): void {
  const pids = signals.map(({ pid }) => pid).join(', ');
  if (signals[0]) outcome.did('signalled', runtimeId, `${signals[0].signal} to pid ${pids}`);
  for (const error of errors) outcome.found('failed', runtimeId, error, true);
  const withinMs = signals.length > 0 ? 0 : remainingMs > 0 ? remainingMs : Infinity;
  outcome.rechecks.push(
    errors.length > 0 && remainingMs <= 0 ? { kind: 'retry' } : { kind: 'soon', withinMs },
  );
}
