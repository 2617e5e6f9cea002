import { conversationIfReadable, tasksWithConversation } from '../../adapters/conversations.js';
import type { Site } from '../../catalog/paths.js';
import { readRecords } from '../record-store.js';
import { openSpan, spansIn } from './spans.js';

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
