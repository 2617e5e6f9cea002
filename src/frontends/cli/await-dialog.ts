import { TenureError } from '../../base/errors.js';
import type { Failure } from '../../base/result.js';
import { sleep } from '../../base/time.js';
import { formatDuration } from '../../base/units.js';
import { isDue } from '../../operations/status/state.js';
import { listQueue, showAgent } from '../../operations/table.js';
import type { Queue } from '../../operations/turns/queue-ls.js';
import { describeActivity, type Dialog } from '../../runtime/activity/activity.js';
import { KNOWN_PROGRAMS_FIRST_REPORT_MS } from '../../runtime/activity/readiness.js';
import { sayAside } from './output.js';

// Longer than the moment for which a program is idle before it begins a prompt from its command line.
const LOOK_EVERY_MS = 400;

interface Where {
  catalog?: string | undefined;
  host?: string | undefined;
  cluster: boolean;
}

/** `isBusy`: it may yet ask. `words` follow "it is". */
interface Standing {
  isBusy: boolean;
  words: string;
}

/** The dialog that is up, or the next one. Throws once the agent has nothing left to do that could lead to one. */
export async function awaitDialog(id: string, where: Where, timeoutMs = Infinity): Promise<Dialog> {
  const deadlineMs = performance.now() + timeoutMs;
  // One look can fall between two steps, so it takes two to give up.
  for (let wasAtRest = false, told = ''; ; await sleep(LOOK_EVERY_MS)) {
    const queue = orThrow(await listQueue({ ...where, id }));
    if (queue.activity.dialog) return queue.activity.dialog;
    const { isBusy, words } =
      queue.activity.state === 'unknown' ? await standingOfSilent(queue, where) : standingOfRunning(queue);
    if (!isBusy && wasAtRest) throw new TenureError('not-found', `${id} shows no dialog. It is ${words}.`);
    wasAtRest = !isBusy;
    if (!isBusy) continue;
    if (performance.now() >= deadlineMs)
      throw new TenureError(
        'timeout',
        `After ${formatDuration(timeoutMs)}, ${id} is ${words}, and has not asked.`,
      );
    if (words !== told)
      sayAside({ text: `${id} is ${words}; waiting until it asks (Ctrl-C gives up)`, colour: 'dim' });
    told = words;
  }
}

function standingOfRunning({ activity, prompts, paused, lastTurn }: Queue): Standing {
  const words = describeActivity(activity);
  if (activity.state === 'blocked') return { isBusy: false, words };
  if (activity.state === 'working' || lastTurn?.outcome === null) return { isBusy: true, words: 'working' };
  if (prompts.length === 0) return { isBusy: false, words };
  if (paused !== null)
    return { isBusy: false, words: `${activity.state}, and its queue is paused: ${paused}` };
  return { isBusy: true, words: `${words}, with a prompt queued` };
}

async function standingOfSilent({ busId, runtimeId, prompts }: Queue, where: Where): Promise<Standing> {
  const { state, tasks } = orThrow(await showAgent({ ...where, id: busId }));
  const task = tasks.find((one) => one.runtimeId === runtimeId);
  if (task?.desiredState !== 'running') return { isBusy: false, words: state };
  const { hold, runtime, adapter } = task;
  if (hold?.code === 'setting-up') return { isBusy: true, words: 'setting up' };
  if (isDue(task))
    return state === 'down'
      ? { isBusy: false, words: 'down, and no supervisor will launch it' }
      : { isBusy: true, words: 'starting' };
  if (hold) return { isBusy: false, words: `held: ${hold.code}: ${hold.message}` };
  if (runtime.state !== 'running') return { isBusy: runtime.state !== 'unknown', words: runtime.state };
  const isYoung = Date.now() - Date.parse(runtime.createdAt ?? '') < KNOWN_PROGRAMS_FIRST_REPORT_MS;
  return isYoung && (adapter !== null || prompts.length > 0)
    ? { isBusy: true, words: 'starting' }
    : { isBusy: false, words: 'running, but reports no state' };
}

function orThrow<Found extends { status: 'ok' }>(result: Found | Failure): Found {
  if (result.status === 'ok') return result;
  throw new TenureError(result.code, result.message);
}
