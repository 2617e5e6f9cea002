import pLimit, { type LimitFunction } from 'p-limit';
import { TenureError } from '../../base/errors.js';
import { throwIfAborted } from '../../base/time.js';
import { throwIfCutShort } from '../lifecycle/cut-short.js';
import type { RestartContext, RestartInput } from './restart.js';
import { failedRow, notRestarted, type RestartRow, type Restarts, worstOf } from './result.js';

/* The order and pace of restarts, in a catalog or on a cluster. */

export interface RestartOrder extends RestartInput {
  /** Empty for every agent. */
  names: readonly string[];
}

/** What a catalog and a cluster each provide. */
export interface Fleet<Target> {
  /** Returns as soon as the launch has started. */
  restartNow(name: string): Promise<RestartRow>;
  /** In order, each agent that is to be restarted, or the row that says why it will not be. */
  choose(): Promise<(Target | RestartRow)[]>;
  /** Returns once it is back. It throws only for a cause that says nothing about the others. Undefined: it needs no row. */
  restart(target: Target, rollout: Rollout): Promise<RestartRow | undefined>;
}

export function readRestartOrder(input: RestartInput): RestartOrder {
  const { name, all, drifted, parallel } = input;
  const names = name === undefined ? (input.names ?? []) : [name];
  if (parallel === 0) throw new TenureError('usage', '--parallel takes 1 or more.');
  if (names.length > 0 && all) throw new TenureError('usage', 'Give either names or --all.');
  if (names.length > 0 || all || drifted) return { ...input, names };
  throw new TenureError(
    'usage',
    'Name agents or tasks, or give --all or --drifted. See: tenure restart --help',
  );
}

export function isTarget<Target extends object>(chosen: Target | RestartRow): chosen is Target {
  return !('status' in chosen);
}

export async function rollOut<Target extends { busId: string }>(
  fleet: Fleet<Target>,
  { name, drifted, whenIdle, parallel, settleMs }: RestartOrder,
  { signal, events }: RestartContext,
): Promise<Omit<Restarts, 'schema'>> {
  const report = (row: RestartRow): RestartRow => (events.onRow?.(row), row);
  // No other agent waits for this one, so nothing needs to see it stay up.
  if (name !== undefined && !drifted && !whenIdle && parallel === undefined && settleMs === undefined)
    return { status: 'restarted', agents: [report(await fleet.restartNow(name))] };

  const rollout = new Rollout(parallel ?? 1, signal);
  const rows = (await fleet.choose()).map(async (one) => {
    const row = isTarget(one)
      ? await fleet.restart(one, rollout).catch((error) => failedRow(one.busId, error))
      : one;
    return row ? [report(row)] : [];
  });
  const agents = (await Promise.all(rows)).flat();
  throwIfCutShort(agents);
  return { status: worstOf(agents), agents };
}

/** Lets a few agents be down at a time, and no further one once an agent has not come back. */
export class Rollout {
  private readonly limit: LimitFunction;
  private haltedAt: string | undefined;

  constructor(
    parallel: number,
    private readonly signal: AbortSignal,
  ) {
    this.limit = pLimit(parallel);
  }

  get isFull(): boolean {
    return this.limit.activeCount >= this.limit.concurrency;
  }

  /** Runs `attempt` when there is room, in the order of asking, unless the restarts have stopped by then. */
  inTurn<T>(busId: string, attempt: () => Promise<T>): Promise<T | RestartRow> {
    return this.limit(async () => this.skipped(busId) ?? attempt());
  }

  /** The agent's row, if the restarts have stopped. */
  skipped(busId: string): RestartRow | undefined {
    if (this.haltedAt !== undefined)
      return notRestarted(busId, 'skipped', `the restarts stopped at ${this.haltedAt}`);
    throwIfAborted(this.signal);
    return undefined;
  }

  halt(row: RestartRow): RestartRow {
    this.haltedAt ??= row.busId;
    return row;
  }
}
