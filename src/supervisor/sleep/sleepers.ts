import { messageOf, TenureError } from '../../base/errors.js';
import { LONGEST_TIMER_MS } from '../../base/time.js';
import { wasPutToSleep } from '../../runtime/sleep/sleeping.js';
import { Stopper } from '../../runtime/stopper.js';
import type { AgentResult } from '../reconcile/reconciler.js';
import type { Change } from '../reconcile/report.js';
import { whyNeverAsleep } from './evidence.js';
import { fallAsleep, type Sleeper } from './fall-asleep.js';

const SHORTEST_WAIT_MS = 250;

interface Watch {
  sleeper: Omit<Sleeper, 'stopper' | 'signal'>;
  timer: NodeJS.Timeout | undefined;
  lastFailure?: string;
}

/** Carries out `sleep-after`. Each launch has one timer, set for when it could first have been idle for that long. */
export class Sleepers {
  private readonly byBusId = new Map<string, { watches: Map<string, Watch>; asleep: string[] }>();
  private readonly closing = new AbortController();
  /** One at a time, since each reads every process. */
  private last = Promise.resolve();

  constructor(
    private readonly check: (busId: string) => void,
    private readonly onChange: (change: Change) => void,
  ) {}

  set({ declarations, agent: { busId, specStatus, launches } }: AgentResult): void {
    const before = this.byBusId.get(busId)?.watches;
    const watches = new Map<string, Watch>();
    const agent = specStatus.kind === 'valid' ? specStatus.agent : undefined;
    const leastIdleMs = agent?.desiredState === 'running' ? agent.sleepAfterMs : undefined;
    for (const { state, record } of launches) {
      const task = agent?.tasks.find(({ runtimeId }) => runtimeId === record.runtimeId);
      if (specStatus.kind !== 'valid' || !leastIdleMs || !task || state !== 'running' || whyNeverAsleep(task))
        continue;
      const sleeper = { declarations, specStatus, task, launcher: declarations.site, leastIdleMs };
      const known = before?.get(record.tag);
      const watch = known?.sleeper.leastIdleMs === leastIdleMs ? known : { sleeper, timer: undefined };
      watches.set(record.tag, Object.assign(watch, { sleeper }));
      const ageMs = Math.max(0, Date.now() - Date.parse(record.claim?.at ?? ''));
      if (watch !== known) this.lookAfter(record.tag, watch, leastIdleMs - ageMs);
    }
    for (const [tag, watch] of before ?? []) if (watches.get(tag) !== watch) clearTimeout(watch.timer);
    const asleep = launches.flatMap(({ record }) => (wasPutToSleep(record) ? record.runtimeId : []));
    if (watches.size + asleep.length > 0) this.byBusId.set(busId, { watches, asleep });
    else this.byBusId.delete(busId);
  }

  isAsleep(runtimeId: string): boolean {
    return [...this.byBusId.values()].some(({ asleep }) => asleep.includes(runtimeId));
  }

  async close(): Promise<void> {
    this.closing.abort();
    for (const { watches } of this.byBusId.values())
      for (const { timer } of watches.values()) clearTimeout(timer);
    await this.last;
  }

  private lookAfter(tag: string, watch: Watch, ms: number): void {
    if (this.closing.signal.aborted) return;
    const look = (): void => void (this.last = this.last.then(() => this.look(tag, watch)));
    watch.timer = setTimeout(look, Math.min(Math.max(ms, SHORTEST_WAIT_MS), LONGEST_TIMER_MS));
  }

  private async look(tag: string, watch: Watch): Promise<void> {
    const { sleeper } = watch;
    const { signal } = this.closing;
    const { busId } = sleeper.specStatus.agent;
    const isWanted = (): boolean => !signal.aborted && this.byBusId.get(busId)?.watches.get(tag) === watch;
    if (!isWanted()) return;
    let idleMs = 0;
    try {
      const refusal = await fallAsleep({ ...sleeper, stopper: new Stopper(sleeper.launcher), signal });
      if (!refusal) return this.check(busId);
      idleMs = refusal.idleMs ?? 0;
    } catch (error) {
      const message = `it cannot be put to sleep: ${messageOf(error)}`;
      const hasEnded = error instanceof TenureError && error.code === 'not-running';
      if (!hasEnded && isWanted() && message !== watch.lastFailure)
        this.onChange({
          type: 'note',
          agent: busId,
          runtimeId: sleeper.task.runtimeId,
          message,
          isFailure: false,
        });
      watch.lastFailure = message;
    }
    if (isWanted()) this.lookAfter(tag, watch, sleeper.leastIdleMs - idleMs);
  }
}
