import pLimit from 'p-limit';
import { messageOf } from '../../base/errors.js';
import { throwIfAborted } from '../../base/time.js';
import type { Declarations } from '../../catalog/declarations.js';
import { isSelected } from '../../runtime/observe/selection.js';
import type { Change } from '../reconcile/report.js';
import { queueDue, RETRY_MS, type RoundOptions, summariseSchedules } from './round.js';

/** Timers stand still while the machine is suspended, and know nothing of a clock that is set. */
const READ_CLOCK_EVERY_MS = 5000;
/** For a record that something like `git clean` has removed. */
const LONGEST_REST_MS = 600_000;
const MOST_AT_ONCE = 8;

type Options = Omit<RoundOptions, 'signal'>;

function failureOf(agent: string, error: unknown): Change {
  const message = `its schedules cannot be kept: ${messageOf(error)}`;
  return { type: 'failed', agent, runtimeId: null, message, isFailure: true };
}

/** For an `up` that does not stay. */
export async function queueAllDue(declarations: Declarations, options: RoundOptions): Promise<void> {
  const busIds = declarations
    .busIdsOn(declarations.site.host)
    .filter((id) => isSelected(options.selection, id));
  await pLimit(MOST_AT_ONCE).map(busIds, (busId) =>
    queueDue(declarations, busId, options).catch((error) => {
      if (!options.signal.aborted) options.onChange(failureOf(busId, error));
    }),
  );
  throwIfAborted(options.signal);
}

/** Runs one agent's rounds, one after the other. */
class Timekeeper {
  private summary: string | undefined;
  private round = new AbortController();
  private work = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;
  private lastFailure: string | undefined;

  constructor(
    private declarations: Declarations,
    private readonly busId: string,
    private readonly options: Options,
  ) {}

  update(declarations: Declarations): void {
    this.declarations = declarations;
    const summary = summariseSchedules(declarations.specStatusOf(this.busId, declarations.site.host));
    if (summary !== this.summary) this.begin();
    this.summary = summary;
  }

  /** Ends an `if` that runs, and returns when it has gone. */
  stop(): Promise<void> {
    clearTimeout(this.timer);
    this.round.abort();
    return this.work;
  }

  private begin(): void {
    const earlier = this.stop();
    const { signal } = (this.round = new AbortController());
    this.work = earlier.then(() => (signal.aborted ? undefined : this.runRound(signal)));
  }

  private async runRound(signal: AbortSignal): Promise<void> {
    const fromMs = Date.now();
    let untilMs: number | null;
    try {
      untilMs = await queueDue(this.declarations, this.busId, { ...this.options, signal });
      this.lastFailure = undefined;
    } catch (error) {
      if (signal.aborted) return;
      const failure = failureOf(this.busId, error);
      if (failure.message !== this.lastFailure) this.options.onChange(failure);
      this.lastFailure = failure.message;
      untilMs = Date.now() + RETRY_MS;
    }
    if (untilMs !== null && !signal.aborted) this.rest(fromMs, Math.min(untilMs, fromMs + LONGEST_REST_MS));
  }

  /** Until the clock is outside these times. */
  private rest(fromMs: number, untilMs: number): void {
    const wake = (): void => {
      const nowMs = Date.now();
      if (nowMs < fromMs || nowMs >= untilMs) this.begin();
      else this.rest(nowMs, untilMs);
    };
    this.timer = setTimeout(wake, Math.max(0, Math.min(untilMs - Date.now(), READ_CLOCK_EVERY_MS)));
  }
}

/** Keeps the schedules of a resident supervisor's agents. An agent without any has no timer. */
export class Scheduler {
  private readonly byBusId = new Map<string, Timekeeper>();

  constructor(private readonly options: Options) {}

  update(declarations: Declarations, busId: string): void {
    const timekeeper = this.byBusId.get(busId) ?? new Timekeeper(declarations, busId, this.options);
    this.byBusId.set(busId, timekeeper);
    timekeeper.update(declarations);
  }

  async close(): Promise<void> {
    await Promise.all([...this.byBusId.values()].map((timekeeper) => timekeeper.stop()));
  }
}
