import pLimit, { type LimitFunction } from 'p-limit';
import { describeActivity } from '../../runtime/activity/activity.js';
import { TenureError } from '../../base/errors.js';
import { asResult } from '../../base/result.js';
import { formatDuration } from '../../base/units.js';
import { SpecReader } from '../../runtime/observe/discover.js';
import { commandFor, openSite, type SiteOptions } from '../../catalog/site.js';
import { checkWaitOptions } from '../lifecycle/drain.js';
import { findSubject, narrowSubject, prepareRestart, type Subject } from './restart.js';
import { finishedTasks, mayFinish } from '../../supervisor/reconcile/finished.js';
import { awaitComeBack, blockedTasks, observeSubject, type SettleOptions } from './come-back.js';
import { failedRow, notRestarted, type RestartManyResult, type RestartRow, worstOf } from './result.js';
import { type Choice, chooseTargets, isTarget, type Target } from './targets.js';
import { TurnGuard, type Verdict } from './turn-guard.js';

// How long an agent that has its turn to be restarted may take to prove idle, before the next one gets that turn.
const GLANCE_MS = 100;

export interface RestartManyOptions extends SiteOptions, Choice, SettleOptions {
  fresh?: boolean | undefined;
  /** Wait for each agent's turn to end, and leave a blocked one alone. */
  whenIdle?: boolean | undefined;
  /** Told of each agent as soon as its outcome is known. */
  onRow?: ((row: RestartRow) => void) | undefined;
}

type Busy = Extract<Verdict, { kind: 'busy' }>;

/** Restarts agents a few at a time, and begins on no other once one has not come back. */
export function restartMany(options: RestartManyOptions): Promise<RestartManyResult> {
  return asResult('tenure.restart.v1', async () => {
    checkWaitOptions(options);
    const chosen = await chooseTargets(new SpecReader(openSite(options)), options);
    const rollout = new Rollout(options);
    const agents = await Promise.all(
      chosen.map(async (one) => {
        const row = isTarget(one) ? await rollout.restart(one) : one;
        options.onRow?.(row);
        return row;
      }),
    );
    return { status: worstOf(agents), agents };
  });
}

function blockedRow(busId: string, { activity, cause }: Extract<Verdict, { kind: 'blocked' }>): RestartRow {
  const need = cause ?? activity.message ?? activity.kind ?? 'it needs a person';
  return { ...notRestarted(busId, 'blocked', `left alone: ${need}`), activity };
}

class Rollout {
  private readonly limit: LimitFunction;
  /** The guards of the agents whose turns are being waited for, by bus id. */
  private readonly awaited = new Map<string, TurnGuard>();
  /** The first agent that did not come back. */
  private haltedAt: string | undefined;

  constructor(private readonly options: RestartManyOptions) {
    this.limit = pLimit(options.parallel ?? 1);
  }

  /** An agent that is in a turn waits outside the limit, so that it holds up no other. */
  async restart(target: Target): Promise<RestartRow> {
    const { busId } = target;
    const { timeoutMs = Infinity } = this.options;
    const guard = new TurnGuard();
    let deadlineMs: number | undefined;
    try {
      for (;;) {
        const outcome = await this.limit(() => this.attempt(target, guard));
        if ('status' in outcome) return outcome;
        deadlineMs ??= performance.now() + timeoutMs;
        if (performance.now() >= deadlineMs)
          throw new TenureError(
            'timeout',
            `After ${formatDuration(timeoutMs)} it is still ${describeActivity(outcome.activity)}, and was left alone.`,
          );
        const verdict = await this.awaitPause(busId, guard, outcome, deadlineMs - performance.now());
        if (verdict.kind === 'blocked') return blockedRow(busId, verdict);
      }
    } catch (error) {
      return failedRow(busId, error);
    } finally {
      guard.release();
    }
  }

  /** The pause is kept if the restart can begin at once. Otherwise an agent with a queue of prompts would never have one. */
  private async awaitPause(
    busId: string,
    guard: TurnGuard,
    busy: Busy,
    patienceMs: number,
  ): Promise<Verdict> {
    guard.release();
    if (this.haltedAt !== undefined) return busy;
    this.awaited.set(busId, guard);
    this.options.onWaiting?.(`${[...this.awaited.keys()].join(', ')} to be idle`);
    const verdict = await guard.reserve(busy.address, patienceMs).finally(() => this.awaited.delete(busId));
    if (verdict.kind !== 'free' || this.limit.activeCount >= this.limit.concurrency) guard.release();
    return verdict;
  }

  /** Throws only if the agent was left alone for a reason that says nothing about the others. */
  private async attempt(target: Target, guard: TurnGuard): Promise<RestartRow | Busy> {
    const { busId, reader, runtimeIds } = target;
    const { options } = this;
    if (this.haltedAt !== undefined) return this.skipped(busId);
    // The spec is read anew, since a roll-out can take hours. One that was suspended or removed meanwhile halts nothing.
    const chosen = narrowSubject(await findSubject(reader, busId), runtimeIds);
    const finished = await this.finishedIn(chosen);
    const unfinished = chosen.runtimeIds.filter((runtimeId) => !finished.includes(runtimeId));
    if (unfinished.length === 0)
      return notRestarted(
        busId,
        'unchanged',
        `it runs again only if it is named: ${commandFor(chosen.site, 'restart', busId)}`,
      );
    const subject = narrowSubject(chosen, new Set(unfinished));
    let carryOut, wereBlocked;
    try {
      carryOut = await prepareRestart(subject, options);
      wereBlocked = options.whenIdle ? [] : await blockedTasks(subject);
    } catch (error) {
      return this.halt(failedRow(busId, error));
    }

    // A job may have finished while its launch was being checked.
    if ((await this.finishedIn(subject)).length > 0) return this.attempt(target, guard);

    // Last of all, so that nothing slow comes between this check and the stop.
    for (const { runtimeId } of options.whenIdle ? subject.tasks : []) {
      const verdict = await guard.reserve({ site: subject.site, busId, runtimeId }, GLANCE_MS);
      if (verdict.kind === 'busy') return verdict;
      if (verdict.kind === 'blocked') return blockedRow(busId, verdict);
    }
    if (this.haltedAt !== undefined) return this.skipped(busId);

    let done: Pick<RestartRow, 'tasks' | 'signals'> | undefined;
    try {
      const { launches, tasks, signals } = await carryOut();
      done = { tasks, signals };
      await awaitComeBack(subject, launches, wereBlocked, options);
      return { busId, status: 'restarted', ...done };
    } catch (error) {
      return this.halt({ ...failedRow(busId, error), ...done });
    }
  }

  private async finishedIn(subject: Subject): Promise<string[]> {
    const { names, drifted } = this.options;
    const { agent } = subject.specStatus;
    if ((names.length > 0 && !drifted) || !subject.tasks.some((task) => mayFinish(agent, task))) return [];
    return finishedTasks(await observeSubject(subject)).filter((id) => subject.runtimeIds.includes(id));
  }

  private halt(row: RestartRow): RestartRow {
    this.haltedAt ??= row.busId;
    for (const guard of this.awaited.values()) guard.release();
    return row;
  }

  private skipped(busId: string): RestartRow {
    return notRestarted(busId, 'skipped', `the restarts stopped at ${this.haltedAt}`);
  }
}
