import { TenureError } from '../../base/errors.js';
import { sleep } from '../../base/time.js';
import { commandFor } from '../../catalog/site.js';
import type { TerminalAddress } from '../../runtime/link.js';
import { discover } from '../../runtime/observe/discover.js';
import { historyOf } from '../../runtime/observe/observation.js';
import { observe } from '../../runtime/observe/observe.js';
import { isSupervised } from '../../runtime/observe/supervisor-claim.js';
import { wasPutToSleep } from '../../runtime/sleep/sleeping.js';
import { taskRows } from '../status/task-rows.js';

const CHECK_EVERY_MS = 150;
const RELAUNCH_WITHIN_MS = 10_000;

export function isNotRunning(error: unknown): error is TenureError {
  return error instanceof TenureError && error.code === 'not-running';
}

/** For a task that has no terminal just now. Returns when it is worth trying again, and throws if nothing will launch it. */
export async function awaitNextLaunch(address: TerminalAddress, signal: AbortSignal): Promise<void> {
  const isInDoubt = (await whyNoLaunchComes(address)) !== undefined;
  await sleep(CHECK_EVERY_MS, signal);
  // Records and processes are not read in one instant, so one look can fall between two steps of a restart.
  const cause = isInDoubt ? await whyNoLaunchComes(address) : undefined;
  if (cause) throw new TenureError('not-running', `${address.runtimeId} is not running: ${cause}`);
}

async function whyNoLaunchComes({ site, busId, runtimeId }: TerminalAddress): Promise<string | undefined> {
  const { agents, refusal } = await observe(site, await discover(site), { busIds: [busId] });
  const agent = agents.get(busId);
  const row = agent && taskRows(agent).find((found) => found.runtimeId === runtimeId);
  const hasSupervisor = !refusal && isSupervised(site, busId, [runtimeId]);
  const hasKeeper = agent?.launches.some(
    ({ record, state, keeper }) =>
      record.runtimeId === runtimeId && (state === 'starting' || (state === 'running' && keeper === 'alive')),
  );
  // Its processes can be gone before its keeper has written down the exit.
  const isExitUnwritten = agent?.launches.some(
    ({ record, state, keeper }) =>
      record.runtimeId === runtimeId &&
      state === 'vanished' &&
      keeper === 'alive' &&
      record.stopping.length > 0,
  );
  if (row?.hold?.code === 'asleep') return undefined;
  const hold = row?.hold?.code === 'restart-delay' || row?.hold?.code === 'setting-up' ? null : row?.hold;
  const endedAtMs =
    Date.parse(row?.lastExit?.at ?? '') || (agent && historyOf(agent, runtimeId)?.clearedAtMs);
  // With no supervisor, `restart` stops the task and then launches it, and leaves no other sign of that.
  const mayBeRestarting =
    row?.runtime.state === 'stopping' ||
    isExitUnwritten ||
    (Date.now() - (endedAtMs ?? 0) < RELAUNCH_WITHIN_MS &&
      agent?.launches.every(
        ({ record }) =>
          record.runtimeId !== runtimeId || record.stopping[0]?.reason === 'ordered' || wasPutToSleep(record),
      ));
  if (hasKeeper || (row?.desiredState === 'running' && (hasSupervisor || mayBeRestarting) && !hold))
    return undefined;
  return row?.desiredState !== 'running'
    ? `its agent is ${row?.agentDesiredState ?? 'not declared'}`
    : hold && !refusal
      ? `${hold.code}: ${hold.message}`
      : `no supervisor will launch it; to do that: ${commandFor(site, 'up', '--once')}`;
}
