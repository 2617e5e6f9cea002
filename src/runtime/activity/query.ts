import { errnoOf, messageOf } from '../../base/errors.js';
import { addTo } from '../../base/groups.js';
import { throwIfAborted } from '../../base/time.js';
import type { Site } from '../../catalog/paths.js';
import type { Launch } from '../judge.js';
import { KeeperClient, KeeperGone, KeeperOutdated } from '../keeper/client.js';
import { Refused } from '../keeper/protocol.js';
import { type Activity, unknownActivity } from './activity.js';

// A keeper answers in milliseconds. One that does not must not hold up a listing.
const PATIENCE_MS = 3000;

/** The activity of each of these launches that runs on a terminal, by its tag. */
export async function readActivities(
  site: Site,
  launches: Launch[],
  signal?: AbortSignal,
): Promise<Map<string, Activity>> {
  throwIfAborted(signal);
  const tagsByKeeper = new Map<string, string[]>();
  for (const { pid, keeper, record } of launches)
    if (pid !== null && keeper === 'alive' && record.claim?.kind === 'pty')
      addTo(tagsByKeeper, record.claim.keeperTag, record.tag);
  const answers = [...tagsByKeeper].map(async ([keeperTag, tags]) => {
    const answer = await askKeeper(site, keeperTag, signal);
    throwIfAborted(signal);
    const activityOf = (tag: string): Activity =>
      typeof answer === 'string' ? unknownActivity(answer) : (answer.get(tag) ?? unknownActivity());
    return tags.map((tag) => [tag, activityOf(tag)] as const);
  });
  return new Map((await Promise.all(answers)).flat());
}

/** The activities, or why they are unknown. */
async function askKeeper(
  site: Site,
  keeperTag: string,
  signal?: AbortSignal,
): Promise<Map<string, Activity> | string> {
  let client: KeeperClient | undefined;
  const giveUp = (): void => client?.close();
  const timer = setTimeout(giveUp, PATIENCE_MS);
  signal?.addEventListener('abort', giveUp);
  try {
    client = KeeperClient.connect(site, 'pty', keeperTag);
    await client.require('activities');
    return new Map((await client.request('activities', {})).activities);
  } catch (error) {
    if (error instanceof KeeperOutdated) return error.message;
    if (error instanceof KeeperGone) return 'its keeper does not answer';
    if (error instanceof Refused || errnoOf(error) !== undefined)
      return `its keeper cannot be asked: ${messageOf(error)}`;
    throw error;
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', giveUp);
    giveUp();
  }
}
