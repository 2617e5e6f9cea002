import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { LiveAgent } from '../../messages.js';
import { Icon } from '../parts/icon.js';
import { tell } from '../parts/notices.js';
import { act, type AnswerOf } from '../state/calls.js';
import { isInTurn } from '../state/fleet.js';
import { useSending } from '../state/sending.js';
import { useAbilities } from '../state/session.js';
import { keptText, useStore } from '../state/store.js';
import { interrupt, resumeQueue } from './actions.js';

export function addToDraft(id: string, text: string): void {
  const draft = keptText(`prompt ${id}`);
  draft.set([draft.value, text].filter(Boolean).join('\n\n'));
}

function whyItWaits({ state, runsCodingAgent }: LiveAgent): string {
  if (['suspended', 'stopped', 'parked', 'held', 'down'].includes(state))
    return 'It is not running, so a prompt waits until it has been started.';
  return state === 'running' && !runsCodingAgent
    ? 'A prompt waits until its program reports that it is ready, which this one has not.'
    : '';
}

/** Each prompt goes by way of the queue, so it is on the disk before the box is emptied. */
export function Composer({ agent, onSent }: { agent: LiveAgent; onSent: () => void }): VNode {
  const { id, name, queue } = agent;
  const draft = keptText(`prompt ${id}`);
  const text = useStore(draft);
  const { isLive } = useAbilities();
  const { isSending, send } = useSending<AnswerOf<'prompt'>>(`prompt ${id}`, (result) => {
    if (result.status === 'error')
      return void tell(`Your prompt is still in the box. ${result.message}`, 'fault');
    draft.set('');
    if (result.status === 'queued' && result.paused !== null && result.ahead === 0) void resumeQueue(id);
    onSent();
  });
  const canSend = isLive && !isSending && text.trim() !== '';
  const submit = (event: Event): void => {
    event.preventDefault();
    if (!canSend) return;
    send(async (key) => {
      // A pause holds back what was planned before a turn went wrong. Whoever writes now has seen that.
      if (queue?.paused && queue.waiting === 0) await resumeQueue(id);
      return act('prompt', { id, text, queue: true }, { key });
    });
  };
  // On a phone, Enter is the only way to a new line.
  const onKeyDown = (event: KeyboardEvent): void => {
    const sends =
      event.ctrlKey || event.metaKey || (!event.shiftKey && matchMedia('(pointer: fine)').matches);
    if (event.key === 'Enter' && sends && !event.isComposing) submit(event);
  };

  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    if (!box.current) return;
    box.current.style.height = '';
    box.current.style.height = `${box.current.scrollHeight + 2}px`;
  }, [text]);

  return (
    <form class="composer" onSubmit={submit}>
      <div class="column row">
        <textarea
          ref={box}
          rows={1}
          aria-label={`Prompt for ${name}`}
          placeholder={isInTurn(agent) ? 'Queue a prompt' : 'Write a prompt'}
          value={text}
          readOnly={isSending}
          onInput={({ currentTarget }) => draft.set(currentTarget.value)}
          onKeyDown={onKeyDown}
        />
        {isInTurn(agent) && text === '' && (
          <button type="button" disabled={!isLive} onClick={() => void interrupt(agent)}>
            Interrupt
          </button>
        )}
        <button class="primary square" aria-label="Send" disabled={!canSend}>
          <Icon name="send" />
        </button>
      </div>
      <p class="column hint" role="status">
        {!isSending
          ? whyItWaits(agent)
          : isLive
            ? 'Sending…'
            : 'Whether this was sent will be known when the connection is back.'}
      </p>
    </form>
  );
}
