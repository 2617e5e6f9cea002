import { type ScreenApi, STRICT } from './api.js';

/* What OpenCode leaves behind when a turn is aborted, and what would get in the next prompt's way. */

/** A request that was waiting would stay on the screen for ever, and take no answer. */
export async function dropStaleRequests({ state: { session } }: ScreenApi, id: string): Promise<void> {
  const stale = (): unknown[][] =>
    session.status(id)?.type === 'idle'
      ? [session.permission(id), session.question(id)].filter(({ length }) => length > 0)
      : [];
  if (stale().length === 0) return;
  const { modifyMutable, produce } = await import('solid-js/store');
  for (const requests of stale())
    modifyMutable(
      requests,
      produce((all) => void all.splice(0)),
    );
}

/** A compaction that has not finished would be made in place of the next prompt's answer. */
export async function dropUnfinishedCompaction(
  { state, client }: ScreenApi,
  sessionID: string,
): Promise<void> {
  const messages = state.session.messages(sessionID);
  const unanswered = messages.slice(messages.findLastIndex(({ finish }) => finish !== undefined) + 1);
  for (const { id, messageID, type } of unanswered.flatMap((message) => state.part(message.id)))
    if (type === 'compaction') await client.part.delete({ sessionID, messageID, partID: id }, STRICT);
}
