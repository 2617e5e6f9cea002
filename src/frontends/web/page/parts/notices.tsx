import type { VNode } from 'preact';
import { announcement } from '../state/alerts.js';
import { connection, fleet } from '../state/fleet.js';
import { route } from '../state/route.js';
import { Store, useStore } from '../state/store.js';
import { Icon } from './icon.js';
import { timeOf } from './words.js';

const GOOD_NEWS_LASTS_MS = 4000;
const MOST_SHOWN = 3;

interface Notice {
  text: string;
  tone: 'good' | 'fault' | 'busy';
}

const notices = new Store<Notice[]>([]);

// A fault belongs to the view in which it was told.
route.listen(() => notices.set(notices.value.filter(({ tone }) => tone !== 'fault')));

/** Gives the function that takes it away. Only good news goes by itself. */
export function tell(text: string, tone: Notice['tone'] = 'good'): () => void {
  const notice = { text, tone };
  notices.set([...notices.value.filter((other) => other.text !== text), notice].slice(-MOST_SHOWN));
  if (tone === 'good') setTimeout(() => dismiss(notice), GOOD_NEWS_LASTS_MS);
  return () => dismiss(notice);
}

/** Says what is going on until it is over. */
export function whileDoing<T>(text: string, work: Promise<T>): Promise<T> {
  return work.finally(tell(`${text}…`, 'busy'));
}

function dismiss(notice: Notice): void {
  notices.set(notices.value.filter((other) => other !== notice));
}

export function Notices(): VNode {
  const link = useStore(connection);
  const consequence = useStore(fleet)
    ? 'What you see may be out of date.'
    : 'A front, if there is one, must pass WebSockets on.';
  return (
    <header class="notices">
      <div role="alert">
        {link.state === 'lost' && (
          <p class="offline">
            <strong>Disconnected since {timeOf(link.since)}.</strong> {link.cause} {consequence} Trying again…
          </p>
        )}
      </div>
      <div class="toasts" aria-live="polite">
        {useStore(notices).map((notice) => (
          <div key={notice} class={`toast callout ${notice.tone}`}>
            <p>{notice.text}</p>
            {notice.tone !== 'good' && (
              <button class="plain square" aria-label="Dismiss" onClick={() => dismiss(notice)}>
                <Icon name="close" />
              </button>
            )}
          </div>
        ))}
      </div>
      <p class="unseen" aria-live="polite">
        {useStore(announcement)}
      </p>
    </header>
  );
}
