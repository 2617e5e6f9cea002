import { TenureError } from '../../../base/errors.js';
import { sleep, throwIfAborted } from '../../../base/time.js';
import { formatDuration } from '../../../base/units.js';
import { commandFor } from '../../../catalog/site.js';
import type { TerminalAddress } from '../../../runtime/link.js';
import { discover } from '../../../runtime/observe/discover.js';
import { declaredTasks } from '../../../runtime/observe/observation.js';
import { observe } from '../../../runtime/observe/observe.js';
import { findSupervisor } from '../../../runtime/observe/supervisor-claim.js';
import { isOneShot } from '../../../supervisor/reconcile/restart-policy.js';
import { TurnGuard } from '../../restart/turn-guard.js';
import { factsOf, supervises } from '../../status/facts.js';
import { stateOf } from '../../status/state.js';
import type { Deadline } from '../../turns/deadline.js';
import { adviceOn } from '../../turns/outcome.js';
import type { Worker } from '../find.js';
import { MergeRefusal } from './result.js';

const LOOK_EVERY_MS = 200;
const RENEW_EVERY_MS = 1000;
// Long enough for a program that has just been restarted to say that it is idle.
const RENEWAL_PATIENCE_MS = 10_000;

/** The pause between two of an agent's turns. Until it is released, prompts wait and keys are refused. */
export class Pause {
  private held = Promise.resolve(true);
  /** When the last turn on each terminal ended. */
  private readonly endedAt = new Map<string, string | null>();
  private readonly guard: TurnGuard;
  private readonly over = new AbortController();
  private terminals: TerminalAddress[] = [];

  constructor(
    private readonly worker: Worker,
    private readonly deadline: Deadline,
  ) {
    this.guard = new TurnGuard(deadline.signal, {
      sparesDraft: true,
      adviceIfSilent: `Stop it first: ${commandFor(worker.site, 'stop', worker.busId)}`,
    });
  }

  async begin(onWaiting?: (what: string) => unknown): Promise<void> {
    const { busId } = this.worker;
    const { signal, timeoutMs } = this.deadline;
    onWaiting?.(`${busId} to be between turns`);
    while (!((await this.look()) && (await this.reserve(this.deadline.leftMs)))) {
      if (this.deadline.leftMs === 0)
        throw new TenureError(
          'timeout',
          `${busId} is still at work after ${formatDuration(timeoutMs)}. Nothing was changed.`,
        );
      await sleep(LOOK_EVERY_MS, signal);
    }
    onWaiting?.('');
    void this.keep();
  }

  release(): void {
    this.over.abort();
    this.guard.release();
  }

  /** Renews it. False once the agent has had a turn all the same, which a program may begin by itself. */
  holds(): Promise<boolean> {
    return (this.held = this.held.then((hasHeld) => hasHeld && this.renew()));
  }

  /** A keeper ends a reservation that is not renewed, and a new launch has none. */
  private async keep(): Promise<void> {
    const tick = (): Promise<boolean> =>
      sleep(RENEW_EVERY_MS, this.over.signal).then(
        () => true,
        () => false,
      );
    while ((await tick()) && (await this.holds()));
  }

  private async renew(): Promise<boolean> {
    const before = new Map(this.endedAt);
    try {
      const isReserved = await this.reserve(RENEWAL_PATIENCE_MS);
      return isReserved && [...this.endedAt].every(([runtimeId, at]) => before.get(runtimeId) === at);
    } catch (error) {
      if (!(error instanceof TenureError || error instanceof MergeRefusal)) throw error;
      // An interrupt says nothing of the agent.
      return this.deadline.signal.aborted;
    }
  }

  /** False while work is under way, or about to be, that no terminal tells of. */
  private async look(): Promise<boolean> {
    const { site, busId } = this.worker;
    const declarations = await discover(site);
    const { agents, refusal } = await observe(site, declarations, { busIds: [busId] });
    const observed = agents.get(busId);
    if (refusal) throw refusal;
    const facts = observed && factsOf(declarations, observed);
    if (!observed || !facts) return true;
    const { state, note } = stateOf(facts, undefined, supervises(findSupervisor(site), busId, facts.tasks));
    if (state === 'unknown')
      throw new TenureError('runtime-unknown', `It cannot be told whether ${busId} is at work: ${note}`);
    const terminals = facts.tasks.filter(({ kind }) => kind === 'pty');
    this.terminals = terminals.map(({ runtimeId }) => ({ site, busId, runtimeId }));

    const { specStatus } = observed;
    const isInOneShot = declaredTasks(observed).some(
      (task) =>
        specStatus.kind === 'valid' &&
        isOneShot(specStatus.agent, task) &&
        facts.tasks.some(
          ({ runtimeId, runtime }) => runtimeId === task.runtimeId && runtime.state === 'running',
        ),
    );
    return !isInOneShot && state !== 'setting-up' && state !== 'starting' && state !== 'stopping';
  }

  private async reserve(patienceMs: number): Promise<boolean> {
    for (const address of this.terminals) {
      throwIfAborted(this.over.signal);
      const verdict = await this.guard.reserve(address, patienceMs);
      if (verdict.kind === 'free') {
        const { state, since = null } = verdict.activity ?? {};
        if (state === 'done' || state === 'error') this.endedAt.set(address.runtimeId, since);
        continue;
      }
      this.guard.release();
      if (verdict.kind === 'busy') return false;
      const { activity, cause } = verdict;
      const message = `${address.busId} needs a person: ${cause ?? activity.message ?? activity.kind}. ${adviceOn(address, activity)}`;
      throw new MergeRefusal('blocked', message, [], activity);
    }
    return true;
  }
}
