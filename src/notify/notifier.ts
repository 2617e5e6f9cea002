import { messageOf } from '../base/errors.js';
import { toPrintableJson } from '../base/text.js';
import type { JournalEvent } from '../catalog/journal.js';
import { hostPath, type Site } from '../catalog/paths.js';
import { JournalReader } from '../logs/events.js';
import { isSelected, type Selection } from '../observe/selection.js';
import { CommandRunner } from './command-runner.js';
import { type Occasion, Occasions } from './occasions.js';

const POLL_MS = 200;
const EXIT_SETTLES_MS = 500;

/** What `up --notify` gives its command, as one line. */
export interface Notification extends Omit<JournalEvent, 'type'> {
  schema: 'tenure.notification.v1';
  event: Occasion;
  catalog: string;
}

/** Runs `command` for each occasion from now on, until the result is called. */
export function startNotifying(
  site: Site,
  selection: Selection,
  command: string,
  onFailure: (message: string) => void,
): () => void {
  const journal = new JournalReader(hostPath(site, 'journal.jsonl'));
  const occasions = new Occasions();
  const runner = new CommandRunner(command, (message) => onFailure(`the notify command ${message}`));
  const due: { event: JournalEvent; judge: () => Occasion | undefined; atMs: number }[] = [];
  let lastFailure: string | undefined;
  // The past is not told again, but it says which stops are under way.
  for (const event of journal.read()) occasions.take(event);

  const poll = (untilMs: number): void => {
    try {
      for (const event of journal.read()) {
        const atMs = event.type === 'exit' ? performance.now() + EXIT_SETTLES_MS : 0;
        due.push({ event, judge: occasions.take(event), atMs });
      }
      lastFailure = undefined;
    } catch (error) {
      if (messageOf(error) !== lastFailure) onFailure(`nothing can be notified: ${messageOf(error)}`);
      lastFailure = messageOf(error);
    }
    const firstLater = due.findIndex(({ atMs }) => atMs > untilMs);
    for (const { event: entry, judge } of due.splice(0, firstLater < 0 ? due.length : firstLater)) {
      const { at, host, agent, runtimeId, message, details } = entry;
      const event = judge();
      if (event === undefined || agent === null || !isSelected(selection, agent, runtimeId)) continue;
      const about = { at, catalog: site.catalog, host, agent, runtimeId, message, details };
      const notification: Notification = { schema: 'tenure.notification.v1', event, ...about };
      runner.add(`${toPrintableJson(notification)}\n`);
    }
  };
  const timer = setInterval(() => poll(performance.now()), POLL_MS);
  return () => {
    clearInterval(timer);
    poll(Infinity);
  };
}
