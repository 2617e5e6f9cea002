import { recogniseTask } from '../../adapters/recognise.js';
import { TenureError } from '../../base/errors.js';
import { throwIfAborted } from '../../base/time.js';
import type { SpecStatus } from '../../catalog/declarations.js';
import { refuseRootInUsersCatalog } from '../../catalog/owner.js';
import { ensureHostFolder, type Site } from '../../catalog/paths.js';
import { commandFor } from '../../catalog/site.js';
import { unknownActivity } from '../../runtime/activity/activity.js';
import { encodePrompt } from '../../runtime/activity/prompt-text.js';
import { Refused } from '../../runtime/keeper/protocol.js';
import { discover } from '../../runtime/observe/discover.js';
import { waitingIn } from '../../runtime/prompts/settling.js';
import { standingOf } from '../../runtime/prompts/standing.js';
import { MOST_QUEUED, newPromptId } from '../../runtime/prompts/store.js';
import type { Task } from '../../spec/types.js';
import type { TurnFields } from './outcome.js';
import { findPrompted, openPrompts, seeLaunches, tellKeeper } from './records.js';

export interface Enqueued extends TurnFields {
  status: 'queued';
  promptId: string;
  /** How many wait before it. */
  ahead: number;
  /** Why the queue has stopped until `queue resume`; null if it has not. */
  paused: string | null;
}

/** Puts a prompt on the disk, from where this launch or a later one types it. */
export async function enqueue(
  given: Site,
  { id, text, promptId = newPromptId() }: { id: string; text: string; promptId?: string },
  signal: AbortSignal,
  beforeWriting?: () => Promise<void>,
): Promise<Enqueued> {
  const { address, declarations } = await findPrompted(given, id);
  const { site, busId, runtimeId } = address;
  const spec = declarations.specStatusOf(busId, site.host);
  const refusal = whyNeverTyped(busId, spec);
  if (refusal) throw refusal;
  const task = spec.kind === 'valid' ? spec.agent.tasks.find(({ name }) => name === address.task) : undefined;
  if (task) refuseCommands(task, text);
  refuseRootInUsersCatalog(site.catalog);
  // An earlier release's keeper would leave it waiting in silence.
  const activity = await tellKeeper(address, signal);
  await beforeWriting?.();
  throwIfAborted(signal);

  const store = openPrompts(address);
  const ahead = waitingIn(store.list()).length;
  if (ahead >= MOST_QUEUED)
    throw new TenureError(
      'too-large',
      `${runtimeId} has ${MOST_QUEUED} prompts queued, which is the most. To see them: ${commandFor(site, 'queue', 'ls', runtimeId)}`,
    );
  const seen = activity ? { runtimeId, launches: [] } : await seeLaunches(address);
  ensureHostFolder(site);
  const key = store.nextKey(promptId);
  store.enqueue(key, { text, at: new Date().toISOString() });
  // An unpublish or a move retires the agent and then looks at its prompts, so one side sees the other.
  const lateRefusal = whyNeverTyped(busId, (await discover(site)).specStatusOf(busId, site.host));
  if (lateRefusal && store.remove(key)) throw lateRefusal;
  const { paused } = standingOf(store, seen).queue;
  await tellKeeper(address, signal);
  return {
    status: 'queued',
    busId,
    runtimeId,
    promptId: key.id,
    typed: false,
    activity: activity ?? unknownActivity(),
    ahead,
    paused,
  };
}

function whyNeverTyped(busId: string, spec: SpecStatus): TenureError | undefined {
  if (spec.kind === 'missing') return new TenureError('not-found', `${busId} has no spec.`);
  if (spec.kind !== 'valid' || spec.agent.desiredState !== 'retired') return undefined;
  return new TenureError('retired', `${busId} is retired, so it would never get the prompt.`);
}

/** Now, while someone is there to hear of it. */
export function refuseCommands(task: Task, text: string): void {
  const call = recogniseTask(task);
  try {
    encodePrompt(text, call?.isAdapted ? call.adapter : undefined, {
      takesPastes: () => true,
      readsLines: () => false,
    });
  } catch (error) {
    throw error instanceof Refused
      ? new TenureError('usage', `${task.runtimeId} did not take that: ${error.message}.`)
      : error;
  }
}
