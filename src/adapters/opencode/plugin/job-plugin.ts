import { isMainThread } from 'node:worker_threads';
import { FOLDER_VARIABLE } from '../places.js';
import { type Event, EVENT_TYPES, type ServerApi, STRICT } from './api.js';
import { LiveNote } from './live-note.js';
import { Mirror } from './mirror.js';

/* For `opencode run`, which has no screen and loads no plugin of that kind. */

function server({ client }: ServerApi): { event?(input: { event: Event }): Promise<void> } {
  const folder = process.env[FOLDER_VARIABLE];
  // Behind a screen the server is a worker, and the other plugin keeps the mirror.
  if (!folder || !isMainThread) return {};
  const note = new LiveNote(folder);
  const mirror = new Mirror(folder, {
    session: async (id) => (await client.session.get({ path: { id }, ...STRICT })).data,
    messages: async (id) => (await client.session.messages({ path: { id }, ...STRICT })).data,
  });
  process.on('exit', () => mirror.followed.forEach(({ transcriber }) => transcriber.endIfFailed()));

  async function copy(event: Event): Promise<void> {
    await mirror.take(event);
    const latest = [...mirror.followed.values()].findLast(({ session }) => session.parentID === undefined);
    if (latest) note.write(latest.session.id, latest.session.directory);
  }
  return {
    event: async ({ event }) =>
      EVENT_TYPES.includes(event.type) ? copy(event).catch((error) => console.error(error)) : undefined,
  };
}

export default { id: 'tenure', server };
