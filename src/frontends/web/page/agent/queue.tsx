import type { VNode } from 'preact';
import { escapeInText } from '../../../../base/invisible.js';
import type { LiveAgent } from '../../messages.js';
import { Problem } from '../parts/bits.js';
import { Icon } from '../parts/icon.js';
import { tell } from '../parts/notices.js';
import { plural, timeOf } from '../parts/words.js';
import { act, read, useReading } from '../state/calls.js';
import { useAbilities } from '../state/session.js';
import { resumeQueue } from './actions.js';
import { addToDraft } from './composer.js';

export function Queue({ agent }: { agent: LiveAgent }): VNode | null {
  const { queue } = agent;
  return queue && queue.waiting > 0 ? <Prompts agent={agent} /> : null;
}

function Prompts({ agent: { id, queue, lastTurn } }: { agent: LiveAgent }): VNode {
  const { isReadOnly, isLive } = useAbilities();
  const occasion = JSON.stringify([queue, lastTurn]);
  const { value, problem, again } = useReading((signal) => read('queue-ls', { id }, signal), [occasion]);

  async function takeOut(promptId: string, text: string | undefined): Promise<void> {
    const result = await act('queue-rm', { id, promptIds: [promptId] });
    if (result.status === 'error') tell(result.message, 'fault');
    // So that it can be changed and sent again.
    else if (text !== undefined) addToDraft(id, text);
    again();
  }

  return (
    <section class="stack" aria-labelledby="queue-title">
      <h2 id="queue-title" class="label">
        {plural(queue?.waiting ?? 0, 'prompt')} queued
      </h2>
      {queue?.paused && (
        <div class="callout waits">
          <p>The queue is paused: {queue.paused}</p>
          {!isReadOnly && (
            <button disabled={!isLive} onClick={() => void resumeQueue(id)}>
              Resume
            </button>
          )}
        </div>
      )}
      {problem && <Problem message={problem.message} again={again} />}
      {value?.prompts.map(({ promptId, text, continues }) => (
        <div key={promptId} class="entry user queued">
          <p class="lines">
            {escapeInText(text)}
            {continues && <small>Added by auto-continue, for {timeOf(continues.notBefore)}</small>}
          </p>
          {!isReadOnly && (
            <button
              class="plain square"
              aria-label={`Take out of the queue: ${text.slice(0, 40)}`}
              disabled={!isLive}
              onClick={() => void takeOut(promptId, continues ? undefined : text)}
            >
              <Icon name="close" />
            </button>
          )}
        </div>
      ))}
    </section>
  );
}
