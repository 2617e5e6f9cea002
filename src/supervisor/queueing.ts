import { recogniseTask } from '../adapters/recognise.js';
import { TenureError } from '../base/errors.js';
import type { SpecStatus } from '../catalog/declarations.js';
import { ensureHostFolder } from '../catalog/paths.js';
import { commandFor } from '../catalog/site.js';
import type { Activity } from '../runtime/activity/activity.js';
import { encodePrompt } from '../runtime/activity/prompt-text.js';
import { Refused } from '../runtime/keeper/protocol.js';
import { type TaskAddress, type TerminalAddress, withTerminal } from '../runtime/link.js';
import { discover } from '../runtime/observe/discover.js';
import { waitingIn } from '../runtime/prompts/settling.js';
import { MOST_QUEUED, PromptStore } from '../runtime/prompts/store.js';
import type { Task } from '../spec/types.js';
import { wakeForQueue } from './sleep/queued.js';

/* What `prompt --queue` and a schedule both do. */

const KEEPER_ANSWERS_MS = 3000;

/** Puts a prompt on the disk, and gives how many wait before it. `onStored` is called before any keeper is told. */
export async function queuePrompt(
  address: TaskAddress,
  { text, promptId }: { text: string; promptId: string },
  signal: AbortSignal,
  onStored?: () => void,
): Promise<number> {
  const { site, busId, task } = address;
  const store = new PromptStore(site, { busId, task });
  const ahead = requireRoom(address, store);
  ensureHostFolder(site);
  const key = store.nextKey(promptId);
  store.enqueue(key, { text, at: new Date().toISOString() });
  // An unpublish or a move retires the agent and then looks at its prompts, so one side sees the other.
  const lateRefusal = whyNeverTyped(busId, (await discover(site)).specStatusOf(busId, site.host));
  if (lateRefusal && store.remove(key)) throw lateRefusal;
  onStored?.();
  await tellKeeper(address, signal);
  wakeForQueue(address);
  return ahead;
}

/** Gives how many prompts wait. Throws if no more may. */
export function requireRoom({ site, runtimeId }: TerminalAddress, store: PromptStore): number {
  const waiting = waitingIn(store.list()).length;
  if (waiting < MOST_QUEUED) return waiting;
  throw new TenureError(
    'too-large',
    `${runtimeId} has ${MOST_QUEUED} prompts queued, which is the most. To see them: ${commandFor(site, 'queue', 'ls', runtimeId)}`,
  );
}

/** Undefined if no keeper answers. Each reads the queue at a launch, and now and then, without being told. */
export async function tellKeeper(
  address: TerminalAddress,
  signal: AbortSignal,
): Promise<Activity | undefined> {
  try {
    return (await withTerminal(address, (link) => link.ask('queue', {}, KEEPER_ANSWERS_MS), signal)).activity;
  } catch (error) {
    if (error instanceof TenureError && ['not-running', 'timeout', 'aborted'].includes(error.code))
      return undefined;
    throw error;
  }
}

export function whyNeverTyped(busId: string, spec: SpecStatus): TenureError | undefined {
  if (spec.kind === 'missing') return new TenureError('not-found', `${busId} has no spec.`);
  if (spec.kind !== 'valid' || spec.agent.desiredState !== 'retired') return undefined;
  return new TenureError('retired', `${busId} is retired, so it would never get the prompt.`);
}

/** Now, while someone is there to hear of it. */
export function refuseCommands(task: Task, text: string): void {
  const why = whyRefused(task, text);
  if (why !== undefined) throw new TenureError('usage', `${task.runtimeId} did not take that: ${why}.`);
}

/** As far as the spec tells. */
export function whyRefused(task: Task, text: string): string | undefined {
  const call = recogniseTask(task);
  try {
    encodePrompt(text, call?.isAdapted ? call.adapter : undefined, {
      takesPastes: () => true,
      readsLines: () => false,
    });
    return undefined;
  } catch (error) {
    if (error instanceof Refused) return error.message;
    throw error;
  }
}
