import { TenureError } from '../../base/errors.js';
import { throwIfAborted } from '../../base/time.js';
import { refuseRootInUsersCatalog } from '../../catalog/owner.js';
import type { Site } from '../../catalog/paths.js';
import { unknownActivity } from '../../runtime/activity/activity.js';
import { refuseIfOverBudget } from '../../runtime/budget/declared.js';
import { standingOf } from '../../runtime/prompts/standing.js';
import { newPromptId } from '../../runtime/prompts/store.js';
import { queuePrompt, refuseCommands, tellKeeper, whyNeverTyped } from '../../supervisor/queueing.js';
import { wakeIfQueued } from '../sleep/wake.js';
import type { TurnFields } from './outcome.js';
import { findPrompted, openPrompts, seeLaunches } from './records.js';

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
  refuseIfOverBudget(site, busId, spec);
  // An earlier release's keeper would leave it waiting in silence.
  const activity = await tellKeeper(address, signal);
  await beforeWriting?.();
  throwIfAborted(signal);

  const store = openPrompts(address);
  const seen = activity ? { runtimeId, launches: [] } : await seeLaunches(address);
  let paused: string | null = null;
  const ahead = await queuePrompt(address, { text, promptId }, signal, () => {
    ({ paused } = standingOf(store, seen).queue);
  });
  // The prompt is stored, so the call has succeeded. A launch that fails shows as the task's hold.
  await wakeIfQueued(address, signal).catch((error) => {
    if (!(error instanceof TenureError)) throw error;
  });
  return {
    status: 'queued',
    busId,
    runtimeId,
    promptId,
    typed: false,
    activity: activity ?? unknownActivity(),
    ahead,
    paused,
  };
}
