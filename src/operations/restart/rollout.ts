import pLimit, { type LimitFunction } from 'p-limit';
import { TenureError } from '../../base/errors.js';
import { throwIfAborted } from '../../base/time.js';
import { throwIfCutShort } from '../lifecycle/cut-short.js';
import { ON_WAITING } from '../table/common-fields.js';
import { count, duration, list, listener, operand, text, toggle, type Values } from '../table/fields.js';
import type { Context } from '../table/operation.js';
import { failedRow, notRestarted, type RestartRow, type Restarts, worstOf } from './result.js';

/* The order and pace of restarts, in a catalog or on a cluster. */

export const INPUT = {
  name: text('NAME', 'One agent or task, which by default is not watched after its launch', { flag: null }),
  names: list(operand('[agent|task]...', 'Agents, or tasks')),
  all: toggle("Every one of this host's agents that should run, without its finished jobs"),
  drifted: toggle('Only the tasks that no longer match their specs'),
  whenIdle: toggle("Wait for each agent's turn to end, and leave a blocked one alone"),
  parallel: count('Restart this many agents at a time (default: 1)'),
  settleMs: duration('How long an agent must stay up to count as back (default: 2s)'),
  fresh: toggle('Start a new conversation instead of resuming'),
  timeoutMs: duration('How long each wait may last (default: 60s, and no limit for a turn)'),
};

export const EVENTS = {
  onWaiting: ON_WAITING,
  onRow: listener<[row: RestartRow]>('Told of each agent as soon as its outcome is known'),
};

export type RestartInput = Values<typeof INPUT>;
export type RestartContext = Context<typeof EVENTS>;
export type RestartSettings = RestartOrder & RestartContext['events'] & { signal: AbortSignal };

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
