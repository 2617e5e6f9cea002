import { conversationIfReadable, tasksWithConversation } from '../../adapters/conversations.js';
import { addTo } from '../../base/groups.js';
import type { Site } from '../../catalog/paths.js';
import { readRecords } from '../record-store.js';
import { type Gap, gap } from './ledger.js';
import { openSpan, spansIn } from './spans.js';

export const EARLIER_RELEASE =
  'an earlier release of tenure launched it, and noted at most its latest conversation';

/** By bus id, the launches on record whose keeper was of an earlier release. That noted nothing of a one-shot call. */
export function unmeteredLaunches(site: Site): Map<string, Gap[]> {
  const gaps = new Map<string, Gap[]>();
  for (const { claim, exited } of readRecords(site).records) {
    if (!claim?.adapter || claim.isMetered) continue;
    const untilMs = exited ? Date.parse(exited.at) : Date.now();
    addTo(gaps, claim.agent, gap('earlier-release', EARLIER_RELEASE, Date.parse(claim.at), untilMs));
  }
  return gaps;
}

/** Opens a span for each conversation that a keeper of an earlier release has noted, since that opens none. */
export function adoptConversations(site: Site, busId: string): void {
  for (const task of tasksWithConversation(site, busId)) {
    const conversation = conversationIfReadable(site, { busId, task });
    if (!conversation || conversation.isMetered) continue;
    const { id, tag, adapter, home } = conversation;
    if (spansIn(site, id).some((span) => span.tag === tag)) continue;
    const { claim, started } = readRecords(site).records.find((record) => record.tag === tag) ?? {};
    const process =
      claim && started?.startTicks
        ? {
            pid: started.pid,
            startTicks: started.startTicks,
            bootId: started.bootId,
            pidNamespace: claim.pidNamespace,
            initStartTicks: claim.initStartTicks,
          }
        : null;
    const times = { fromMs: 0, untilMs: null, turnsAtMs: [] };
    openSpan(site, {
      busId,
      tag,
      adapter,
      home,
      conversation: id,
      process,
      ...times,
      isBusy: false,
      isAdopted: true,
    });
  }
}
