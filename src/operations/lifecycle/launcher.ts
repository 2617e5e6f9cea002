import { TenureError } from '../../base/errors.js';
import { gathering } from '../../base/gather.js';
import { remembered } from '../../base/memory.js';
import type { SpecReader } from '../../runtime/observe/discover.js';
import { reconcileOnce } from '../../supervisor/once.js';

/** Each resolves once the run that serves the launcher has begun. */
const starters = new WeakMap<SpecReader, (launcher: Launcher) => Promise<void>>();

/** Does a supervisor's work for one agent, while the caller watches how that goes. Those that start together share one reconciler. */
export class Launcher {
  isBusy = false;
  hasRun = false;
  private leave = (): Promise<void> => Promise.resolve();
  private started: Promise<void> | undefined;
  private failure: { error: unknown } | undefined;

  constructor(
    private readonly reader: SpecReader,
    private readonly busId: string,
  ) {}

  /** Throws what went wrong the last time, if anything did. */
  run(): void {
    if (this.failure) throw this.failure.error;
    this.isBusy = this.hasRun = true;
    const start = remembered(starters, this.reader, () =>
      gathering((launchers) => Promise.resolve(Launcher.startRun(this.reader, launchers))),
    );
    this.started = start(this);
  }

  /** The last one to leave a run ends it. */
  async close(): Promise<void> {
    await this.started;
    await this.leave();
  }

  private static startRun(reader: SpecReader, launchers: Launcher[]): void {
    const served = new Map(launchers.map((launcher) => [launcher.busId, launcher]));
    const ending = new AbortController();
    const concerned = (busId: string | null): Launcher[] =>
      busId === null ? [...served.values()] : [served.get(busId) ?? []].flat();
    const fail = (busId: string | null, error: unknown): void => {
      for (const launcher of concerned(busId)) launcher.failure ??= { error };
    };
    const settle = (busId: string | null): void => {
      for (const launcher of concerned(busId)) {
        launcher.isBusy = false;
        served.delete(launcher.busId);
      }
    };
    const reconcile = async (): Promise<void> =>
      reconcileOnce(
        reader,
        {
          declarations: await reader.read(),
          selection: { among: new Set(served.keys()) },
          onChange: ({ agent, isFailure, message }) => {
            if (isFailure) fail(agent, new TenureError('not-running', message));
          },
          onSettled: settle,
        },
        ending.signal,
      );
    const done = reconcile()
      .catch((error: unknown) => fail(null, error))
      .finally(() => settle(null));
    for (const launcher of launchers)
      launcher.leave = async () => {
        settle(launcher.busId);
        if (served.size > 0) return;
        ending.abort();
        await done;
      };
  }
}
