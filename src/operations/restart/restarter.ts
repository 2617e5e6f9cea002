import { TenureError } from '../../base/errors.js';
import { remembered } from '../../base/memory.js';
import { listSome } from '../../base/text.js';
import { formatDuration } from '../../base/units.js';
import type { Declarations } from '../../catalog/declarations.js';
import { commandFor } from '../../catalog/site.js';
import { describeActivity } from '../../runtime/activity/activity.js';
import type { SpecReader } from '../../runtime/observe/discover.js';
import { sleepingRecord } from '../../runtime/sleep/sleeping.js';
import type { Task } from '../../spec/types.js';
import { finishedTasks, mayFinish } from '../../supervisor/reconcile/finished.js';
import { awaitComeBack, blockedTasks, observeSubject } from './come-back.js';
import { CurrentSpecs } from './current-specs.js';
import { findSubject, narrowSubject, prepareRestart, type Subject } from './relaunch.js';
import { failedRow, notRestarted, type RestartRow } from './result.js';
import type { Fleet, RestartSettings, Rollout } from './rollout.js';
import { SilentKeepers } from './silent-keepers.js';
import { chooseTargets, type Target } from './targets.js';
import { TurnGuard, type Verdict } from './turn-guard.js';

// How long an agent that has its turn to be restarted may take to prove idle, before the next one gets that turn.
const GLANCE_MS = 100;

type Busy = Extract<Verdict, { kind: 'busy' }>;

function blockedRow(busId: string, { activity, cause }: Extract<Verdict, { kind: 'blocked' }>): RestartRow {
  const need = cause ?? activity.message ?? activity.kind ?? 'it needs a person';
  return { ...notRestarted(busId, 'blocked', `left alone: ${need}`), activity };
}

/** Restarts the agents of a catalog. */
export class Restarter implements Fleet<Target> {
  /** The guards of the agents whose turns are being waited for, by bus id. */
  private readonly awaited = new Map<string, TurnGuard>();
  private readonly silentKeepers = new SilentKeepers();
  private readonly specs = new Map<SpecReader, CurrentSpecs>();

  constructor(
    private readonly reader: SpecReader,
    private readonly options: RestartSettings,
  ) {}

  async restartNow(name: string): Promise<RestartRow> {
    const subject = await findSubject(this.reader, name);
    const carryOut = await prepareRestart(subject, this.options);
    const { tasks, signals } = await carryOut();
    return { busId: subject.busId, status: 'restarted', tasks, signals };
  }

  choose(): Promise<(Target | RestartRow)[]> {
    return chooseTargets(this.reader, this.options);
  }

  close(): void {
    for (const specs of this.specs.values()) specs.close();
  }

  /** An agent that is in a turn waits outside the limit, so that it holds up no other. */
  async restart(target: Target, rollout: Rollout): Promise<RestartRow> {
    const { busId } = target;
    const { timeoutMs = Infinity } = this.options;
    const guard = new TurnGuard(this.options.signal, undefined, this.silentKeepers);
    let deadlineMs: number | undefined;
    try {
      for (;;) {
        const outcome = await rollout.inTurn(busId, () => this.attempt(target, guard, rollout));
        if ('status' in outcome) return outcome;
        deadlineMs ??= performance.now() + timeoutMs;
        if (performance.now() >= deadlineMs)
          throw new TenureError(
            'timeout',
            `After ${formatDuration(timeoutMs)} it is still ${describeActivity(outcome.activity)}, and was left alone.`,
          );
        const row =
          rollout.skipped(busId) ??
          (await this.awaitPause(guard, outcome, deadlineMs - performance.now(), rollout));
        if (row) return row;
      }
    } finally {
      guard.release();
    }
  }

  /** The pause is kept if the restart can begin at once. Otherwise an agent with a queue of prompts would never have one. */
  private async awaitPause(
    guard: TurnGuard,
    { address }: Busy,
    patienceMs: number,
    rollout: Rollout,
  ): Promise<RestartRow | undefined> {
    const { busId } = address;
    guard.release();
    this.awaited.set(busId, guard);
    this.options.onWaiting?.(`${listSome([...this.awaited.keys()])} to be idle`);
    const verdict = await guard.reserve(address, patienceMs).finally(() => this.awaited.delete(busId));
    if (verdict.kind !== 'free' || rollout.isFull) guard.release();
    return verdict.kind === 'blocked' ? blockedRow(busId, verdict) : undefined;
  }

  private async attempt(target: Target, guard: TurnGuard, rollout: Rollout): Promise<RestartRow | Busy> {
    const { busId, reader, runtimeIds } = target;
    const { options } = this;
    // The spec is read anew, since a roll-out can take hours. One that was suspended or removed meanwhile halts nothing.
    const specs = remembered(this.specs, reader, () => new CurrentSpecs(reader));
    const readSpecs = (): Promise<Declarations> => specs.read(busId);
    const found = await findSubject(reader, busId, await readSpecs());
    const chosen = narrowSubject({ ...found, readSpecs }, runtimeIds);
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
      return this.halt(rollout, failedRow(busId, error));
    }

    // A job may have finished while its launch was being checked.
    if ((await this.finishedIn(subject)).length > 0) return this.attempt(target, guard, rollout);

    // Last of all, so that nothing slow comes between this check and the stop.
    for (const { runtimeId } of options.whenIdle ? subject.tasks : []) {
      const verdict = await guard.reserve({ site: subject.site, busId, runtimeId }, GLANCE_MS);
      if (verdict.kind === 'busy') return verdict;
      if (verdict.kind === 'blocked') return blockedRow(busId, verdict);
    }
    const skipped = rollout.skipped(busId);
    if (skipped) return skipped;

    let done: Pick<RestartRow, 'tasks' | 'signals'> | undefined;
    try {
      const { launches, tasks, signals } = await carryOut();
      done = { tasks, signals };
      await awaitComeBack(subject, launches, wereBlocked, options);
      return { busId, status: 'restarted', ...done };
    } catch (error) {
      return this.halt(rollout, { ...failedRow(busId, error), ...done });
    }
  }

  private async finishedIn(subject: Subject): Promise<string[]> {
    const { names, drifted } = this.options;
    const { agent } = subject.specStatus;
    const mayBeLeft = (task: Task): boolean =>
      mayFinish(agent, task) || !!sleepingRecord({ site: subject.site, runtimeId: task.runtimeId });
    if ((names.length > 0 && !drifted) || !subject.tasks.some(mayBeLeft)) return [];
    return finishedTasks(await observeSubject(subject)).filter((id) => subject.runtimeIds.includes(id));
  }

  private halt(rollout: Rollout, row: RestartRow): RestartRow {
    for (const guard of this.awaited.values()) guard.release();
    return rollout.halt(row);
  }
}
