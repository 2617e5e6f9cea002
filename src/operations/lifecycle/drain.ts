import { pollDelayMs, sleep, throwIfAborted } from '../../base/time.js';
import { refuseRootInUsersCatalog } from '../../catalog/owner.js';
import { isOutputUnread } from '../../runtime/exec/unread-output.js';
import type { Launch } from '../../runtime/judge.js';
import type { ObservedAgent, Stray } from '../../runtime/observe/observation.js';
import { selfTarget } from '../../runtime/observe/start-up.js';
import type { SentSignal, StopProgress } from '../../runtime/stopper.js';
import { collect, stopLaunch, stopStray } from '../../supervisor/reconcile/wind-down.js';
import type { Lookout } from './lookout.js';

export const DEFAULT_WAIT_MS = 60_000;
/** If a read keeps failing and nothing is left to stop, it is retried for this long. */
const HOPELESS_AFTER_MS = 500;

export interface WaitOptions {
  /** How long to wait for tasks to end. Default: 60 seconds. */
  timeoutMs?: number | undefined;
  /** Ends a wait early, with the error code `aborted`. */
  signal?: AbortSignal | undefined;
  /** Told what is being waited for, each time that changes. */
  onWaiting?: ((blockers: string) => void) | undefined;
}

export interface DrainTarget {
  agent: ObservedAgent | null;
  launches: Launch[];
  strays: Stray[];
}

/** Stops and collects launches from a command, with or without a supervisor. */
export class Drain {
  readonly signals: SentSignal[] = [];
  /** Processes that could not be signalled. */
  readonly errors = new Set<string>();
  private readonly startMs = performance.now();
  private lastHopeMs = this.startMs;
  private lastSignalMs = this.startMs;
  private hasStepped = false;
  private lastBlockers = '';

  constructor(
    private readonly lookout: Lookout,
    private readonly treatment: 'forget' | 'reset' | 'restart',
    private readonly options: WaitOptions,
  ) {
    refuseRootInUsersCatalog(lookout.site.catalog, true);
  }

  /** Takes one step, then waits until it is worth checking again. False if it is time to give up instead. */
  async advance(targets: DrainTarget[], blockers: string): Promise<boolean> {
    throwIfAborted(this.options.signal);
    const nowMs = performance.now();
    const leftMs = this.startMs + (this.options.timeoutMs ?? DEFAULT_WAIT_MS) - nowMs;
    if (targets.some(canProgress)) this.lastHopeMs = nowMs;
    const isCollectable = targets.some(({ launches }) => launches.some((launch) => launch.isCollectable));
    if (this.hasStepped && !isCollectable && (leftMs <= 0 || nowMs - this.lastHopeMs > HOPELESS_AFTER_MS))
      return false;
    this.hasStepped = true;

    targets.forEach(refuseOwnCaller);
    await this.pickUpOutput(targets);
    const stops = targets.flatMap((target) => this.step(target));
    if (stops.some(({ signals }) => signals.length > 0)) this.lastSignalMs = nowMs;
    if (isCollectable && stops.length === 0) return true;
    if (blockers !== this.lastBlockers) this.options.onWaiting?.((this.lastBlockers = blockers));
    const deadlines = [leftMs, ...stops.map((stop) => stop.remainingMs)].filter((ms) => ms > 0);
    await sleep(Math.min(pollDelayMs(nowMs - this.lastSignalMs), ...deadlines), this.options.signal);
    return true;
  }

  /** A task whose keeper has gone would lose its last words, or wait on a full pipe instead of saving. */
  private async pickUpOutput(targets: DrainTarget[]): Promise<void> {
    const { site, stopper } = this.lookout;
    const unread = targets
      .flatMap(({ launches }) => launches)
      .filter((launch) => isOutputUnread(site, launch) && !stopper.tags.includes(launch.record.tag));
    if (unread.length > 0) await this.lookout.pickUpOutput(unread);
  }

  private step({ agent, launches, strays }: DrainTarget): StopProgress[] {
    const { site, stopper } = this.lookout;
    const stops = agent ? strays.map((stray) => stopStray(stopper, agent, stray)) : [];
    for (const launch of launches) {
      if (launch.members.length > 0) stops.push(stopLaunch(stopper, agent, launch, 'ordered'));
      else if (launch.isCollectable) collect(site, stopper, agent, launch, this.treatment);
    }
    for (const stop of stops) {
      this.signals.push(...stop.signals);
      for (const error of stop.errors) this.errors.add(error);
    }
    return stops;
  }
}

function canProgress({ launches, strays }: DrainTarget): boolean {
  const isFinal = ({ record, members }: Launch): boolean =>
    members.length === 0 && record.problem !== null && record.problem.kind !== 'damaged';
  return strays.length > 0 || !launches.every(isFinal);
}

function refuseOwnCaller({ agent, launches, strays }: DrainTarget): void {
  if ([...launches, ...strays].some(({ members }) => members.some(({ pid }) => pid === process.pid)))
    throw selfTarget(agent?.busId ?? 'a task of this catalog');
}
