import { TenureError } from '../../base/errors.js';
import { sleep } from '../../base/time.js';
import { commandFor } from '../../catalog/site.js';
import { requireTagging } from '../../platform/prlimit.js';
import { isSleepError, type TerminalAddress, type TerminalLink, withTerminal } from '../../runtime/link.js';
import { SpecReader } from '../../runtime/observe/discover.js';
import { prepareHost, refuseToSuperviseFromInside } from '../../runtime/observe/start-up.js';
import { isSupervised } from '../../runtime/observe/supervisor-claim.js';
import { readRecords } from '../../runtime/record-store.js';
import { askToWake, sleepingRecord } from '../../runtime/sleep/sleeping.js';
import { wakeForQueue } from '../../supervisor/sleep/queued.js';
import { awaitNextLaunch, isNotRunning } from '../turns/launches.js';

const LOOK_EVERY_MS = 5;
// After this it is worth the cost of finding out whether a launch will come at all.
const USUAL_WAKE_MS = 1000;

/** Has a task that sleeps launched again, and returns once it runs, or is slow to. False if it did not sleep. */
export async function wake(address: TerminalAddress, cause: string, signal: AbortSignal): Promise<boolean> {
  const { site, runtimeId } = address;
  const old = sleepingRecord(address);
  if (!old) return false;
  const launch = await prepareLaunch(address, signal);
  askToWake(address, cause);
  await launch?.();
  const runs = (): boolean =>
    readRecords(site, [runtimeId]).records.some(({ tag, started }) => tag !== old.tag && started);
  for (const startMs = performance.now(); !runs(); await sleep(LOOK_EVERY_MS, signal))
    if (performance.now() - startMs > USUAL_WAKE_MS) return (await awaitNextLaunch(address, signal), true);
  return true;
}

/** For whoever has changed a task's queue. It does not wait for a supervisor. */
export async function wakeIfQueued(address: TerminalAddress, signal: AbortSignal): Promise<void> {
  if (wakeForQueue(address)) await (await prepareLaunch(address, signal))?.();
}

/** As `withTerminal`, but it wakes a task that sleeps. `use` is told whether it did. */
export async function withWokenTerminal<T>(
  address: TerminalAddress,
  cause: string,
  use: (link: TerminalLink, wasAsleep: boolean) => Promise<T>,
  signal: AbortSignal,
): Promise<T> {
  for (let wasAsleep = false; ;) {
    const isWoken = await wake(address, cause, signal);
    wasAsleep ||= isWoken;
    try {
      return await withTerminal(address, (link) => use(link, wasAsleep), signal);
    } catch (error) {
      if (!isNotRunning(error) || !(wasAsleep || isSleepError(error))) throw error;
      wasAsleep = true;
      if (!isWoken) await awaitNextLaunch(address, signal);
    }
  }
}

/** With no supervisor, the caller does its work, as for `restart`. Throws if it may not. Else it gives the function that does. */
async function prepareLaunch(
  { site, busId, runtimeId }: TerminalAddress,
  signal: AbortSignal,
): Promise<(() => Promise<void>) | undefined> {
  if (isSupervised(site, busId, [runtimeId])) return undefined;
  const { reconcileOnce } = await import('../../supervisor/once.js');
  const reader = new SpecReader(site);
  const declarations = await reader.read();
  try {
    refuseToSuperviseFromInside(site, declarations);
  } catch (error) {
    if (!(error instanceof TenureError)) throw error;
    throw new TenureError(
      error.code,
      `${runtimeId} is asleep, and from inside an agent only a supervisor can wake it. To run one, outside: ${commandFor(site, 'up')}`,
    );
  }
  requireTagging();
  prepareHost(site, false);
  return () =>
    reconcileOnce(
      reader,
      { declarations, selection: { busId, runtimeId }, onChange: () => undefined },
      signal,
    );
}
