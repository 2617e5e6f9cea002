import { TenureError } from '../base/errors.js';
import { sleep } from '../base/time.js';
import { discover } from '../catalog/discover.js';
import { commandFor } from '../catalog/site.js';
import { observe } from '../observe/observe.js';
import { isSelected } from '../observe/selection.js';
import { findSupervisor } from '../observe/supervisor-claim.js';
import { taskRows } from '../status/task-rows.js';
import type { TerminalAddress } from '../terminal/link.js';

const CHECK_EVERY_MS = 150;
const RELAUNCH_WITHIN_MS = 10_000;

export function isNotRunning(error: unknown): error is TenureError {
  return error instanceof TenureError && error.code === 'not-running';
}

/** For a task that has no terminal just now. Returns when it is worth trying again, and throws if nothing will launch it. */
export async function awaitNextLaunch(
  { site, busId, runtimeId }: TerminalAddress,
  signal: AbortSignal | undefined,
): Promise<void> {
  const { agents, refusal } = await observe(site, await discover(site), { busIds: [busId] });
  const agent = agents.get(busId);
  const row = agent && taskRows(agent).find((found) => found.runtimeId === runtimeId);
  const supervisor = refusal ? undefined : findSupervisor(site);
  const isSupervised = supervisor !== undefined && isSelected(supervisor.selection, busId, runtimeId);
  const hasKeeper = agent?.launches.some(
    ({ record, state, keeper }) =>
      record.runtimeId === runtimeId && keeper === 'alive' && (state === 'starting' || state === 'running'),
  );
  const hold = row?.hold?.code === 'restart-delay' ? null : row?.hold;
  // With no supervisor, `restart` stops the task and then launches it, and leaves no other sign of that.
  const mayBeRestarting =
    row?.runtime.state === 'stopping' ||
    (Date.now() - Date.parse(row?.lastExit?.at ?? '') < RELAUNCH_WITHIN_MS &&
      agent?.launches.every(
        ({ record }) => record.runtimeId !== runtimeId || record.stopping[0]?.reason === 'ordered',
      ));
  if (hasKeeper || (row?.desiredState === 'running' && (isSupervised || mayBeRestarting) && !hold))
    return sleep(CHECK_EVERY_MS, signal);

  const cause =
    row?.desiredState !== 'running'
      ? `its agent is ${row?.agentDesiredState ?? 'not declared'}`
      : hold && !refusal
        ? `${hold.code}: ${hold.message}`
        : `no supervisor will launch it; to do that: ${commandFor(site, 'up', '--once')}`;
  throw new TenureError('not-running', `${runtimeId} is not running: ${cause}`);
}
