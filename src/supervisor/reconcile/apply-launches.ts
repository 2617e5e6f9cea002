import { bestEffort, messageOf } from '../../base/errors.js';
import type { Declarations } from '../../catalog/declarations.js';
import { recordEvent } from '../../catalog/journal.js';
import type { Site } from '../../catalog/paths.js';
import { describeExit } from '../../runtime/exit.js';
import type { LaunchOrder } from '../../runtime/keeper/protocol.js';
import { emptyHistory, lastExitOf, readHistories, writeHistory } from '../../runtime/observe/history.js';
import { type Hold, isFault } from '../../runtime/observe/hold.js';
import { describeUnenforcedCpu, describeWatchedMemory } from '../../runtime/observe/limits.js';
import { historyOf, type ObservedAgent } from '../../runtime/observe/observation.js';
import type { LaunchLimits } from '../../runtime/record.js';
import { wasPutToSleep } from '../../runtime/sleep/sleeping.js';
import type { TaskKind } from '../../spec/types.js';
import type { GateContext, ValidSpec } from '../launch/context.js';
import { passGate } from '../launch/gate.js';
import { launchAlone } from '../setup/due.js';
import type { Outcome } from './report.js';
import { recentAttempts, streakBefore } from './restart-policy.js';
import type { LaunchStep, Tools } from './steps.js';
import { collect } from './wind-down.js';

/** One agent's plan, while it is being carried out. */
export interface Work extends Tools {
  declarations: Declarations;
  agent: ObservedAgent;
  outcome: Outcome;
}

export function reportHold(runtimeId: string, hold: Hold, outcome: Outcome): void {
  outcome.held(runtimeId, hold);
  if (hold.code === 'setting-up') outcome.rechecks.push({ kind: 'setup' });
  if (isFault(hold) && hold.code !== 'parked' && hold.code !== 'setup-failed')
    outcome.rechecks.push({ kind: 'retry' });
}

export async function launchTasks(work: Work, steps: LaunchStep[]): Promise<void> {
  const { site, declarations, agent, outcome } = work;
  const { specStatus } = agent;
  if (specStatus.kind !== 'valid') return;
  const context: GateContext = {
    site,
    declarations,
    specStatus,
    onRender: (type, message) => outcome.did(type, null, message),
  };
  const verdicts = await passGate(
    context,
    steps.map((step) => step.task),
  );
  const [first] = verdicts;
  if (first && 'setup' in first && first.setup)
    return launchSetup(work, context, steps, first.setup, first.hold);
  const tagsInUse = new Set(agent.launches.map((launch) => launch.record.tag));

  const launches = steps.map(async (step, index) => {
    const verdict = verdicts[index];
    if (verdict === undefined) return;
    if ('hold' in verdict) {
      storeHold(site, specStatus, step.runtimeId, verdict.hold);
      return reportHold(step.runtimeId, verdict.hold, outcome);
    }
    // Two launches of one agent draw the same six digits once in a million times.
    if (tagsInUse.has(verdict.order.tag)) return void outcome.rechecks.push({ kind: 'now' });
    tagsInUse.add(verdict.order.tag);
    try {
      clearTheWay(work, specStatus, step);
    } catch (error) {
      return reportHold(step.runtimeId, { code: 'io', message: messageOf(error) }, outcome);
    }
    if (step.replaces && wasPutToSleep(step.replaces.record))
      verdict.order.claim.wokenFrom = step.replaces.record.tag;
    const refusal = await sendOrder(work, step.task.kind, verdict.order);
    if (refusal) reportHold(step.runtimeId, refusal, outcome);
    if (refusal || historyOf(agent, step.runtimeId)?.hold)
      storeHold(site, specStatus, step.runtimeId, refusal);
  });
  await Promise.all(launches);
}

async function launchSetup(
  work: Work,
  context: GateContext,
  waiting: LaunchStep[],
  order: LaunchOrder,
  running: Hold,
): Promise<void> {
  const { site, specStatus } = context;
  let refusal: Hold | undefined;
  const isOwn = await launchAlone(context, async () => void (refusal = await sendOrder(work, 'exec', order)));
  const stored = isOwn ? refusal : { ...running, message: "another agent's setup runs in its workspace" };
  for (const { runtimeId } of waiting) {
    storeHold(site, specStatus, runtimeId, stored);
    reportHold(runtimeId, stored ?? running, work.outcome);
  }
}

/** For `doctor` and `tasks`, which cannot try a launch themselves. */
function storeHold(site: Site, { agent, sha256 }: ValidSpec, runtimeId: string, hold?: Hold): void {
  const history = readHistories(site, [runtimeId]).get(runtimeId) ?? emptyHistory(agent.busId);
  const stored = hold ? { code: hold.code, message: hold.message, specSha256: sha256 } : null;
  if ('unreadable' in history || JSON.stringify(history.hold) === JSON.stringify(stored)) return;
  bestEffort(() => writeHistory(site, runtimeId, { ...history, hold: stored }));
}

/** The attempt is on disk before the claim, so neither a failed spawn nor a new supervisor resets the count. */
function clearTheWay(
  work: Work,
  specStatus: ValidSpec,
  { runtimeId, replaces, isAttempt }: LaunchStep,
): void {
  const { site, stopper, agent, outcome } = work;
  const history = historyOf(agent, runtimeId);
  if (history && replaces && isAttempt) {
    const nowMs = Date.now();
    const { restart } = specStatus.agent;
    writeHistory(site, runtimeId, {
      ...history,
      restarts: history.restarts + 1,
      attemptsAtMs: [...recentAttempts(restart, history.attemptsAtMs, nowMs), nowMs],
      streak: restart.backoff && streakBefore(restart, history, replaces) + 1,
      countedTag: replaces.record.tag,
      lastExit: lastExitOf(replaces),
      hold: null,
    });
  }
  if (replaces === null) return;
  if (wasPutToSleep(replaces.record)) return collect(site, stopper, agent, replaces, 'keep');
  const isCounted = isAttempt || history?.countedTag === replaces.record.tag;
  collect(site, stopper, agent, replaces, isCounted ? 'keep' : 'restart');
  const { at, ...exit } = lastExitOf(replaces);
  const message = describeExit(exit);
  outcome.did('exited', runtimeId, message);
  // Its keeper is gone, so nobody else tells the journal.
  if (at === null && isAttempt)
    recordEvent(site, { type: 'exit', agent: agent.busId, runtimeId, message, details: exit });
}

async function sendOrder(work: Work, kind: TaskKind, order: LaunchOrder): Promise<Hold | undefined> {
  const { runtimeId } = order;
  const { site, pool, outcome } = work;
  const result = await pool.launch(kind, order);
  switch (result.status) {
    case 'started':
      outcome.did('launched', runtimeId, `pid ${result.pid}`);
      // Known from now on, so that the next pass does not report it as adopted.
      outcome.quietly('adopted', runtimeId, `pid ${result.pid}`);
      reportUnenforced(order.claim.limits, outcome);
      recordUnenforced(site, order);
      return undefined;
    case 'failed':
      outcome.did('failed', runtimeId, `failed to start: ${result.message}`, true);
      outcome.rechecks.push({ kind: 'now' });
      return undefined;
    case 'outdated':
      outcome.rechecks.push({ kind: 'soon', withinMs: Infinity });
      return undefined;
    case 'unanswered':
      outcome.found('note', runtimeId, result.message);
      outcome.rechecks.push({ kind: 'soon', withinMs: Infinity });
      return undefined;
    case 'refused':
      return { code: 'io', message: result.message };
  }
}

/** Says once for the agent which of its limits the kernel does not enforce. */
export function reportUnenforced(limits: LaunchLimits | undefined, outcome: Outcome): void {
  for (const message of [describeWatchedMemory(limits), describeUnenforcedCpu(limits)])
    if (message && !outcome.conditions.some((said) => said.message === message))
      outcome.found('note', null, message);
}

function recordUnenforced(site: Site, { runtimeId, claim: { agent, limits } }: LaunchOrder): void {
  const message = describeUnenforcedCpu(limits);
  if (message)
    recordEvent(site, { type: 'limit', agent, runtimeId, message, details: { code: 'cpu-not-enforced' } });
}
