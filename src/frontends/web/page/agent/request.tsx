import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { escapeInText } from '../../../../base/invisible.js';
import type { LiveAgent } from '../../messages.js';
import { tell } from '../parts/notices.js';
import { act } from '../state/calls.js';
import { useAbilities } from '../state/session.js';
import { type Choice, Choices, type Request, wordsFor } from './choices.js';

// A tap that comes sooner was meant for what stood there before.
const ARMED_AFTER_MS = 600;
const CLOSED_STAYS_MS = 5000;
const CHANGED = 'This request has changed or closed, so nothing was sent.';

const identityOf = (request: Request | null): string =>
  request ? JSON.stringify([request.dialog.id, request.dialog.request]) : '';

/** Goes on showing the request that the user has been reading, until they have answered it or ask for the next. */
export function RequestArea({ agent }: { agent: LiveAgent }): VNode | null {
  const [held, setHeld] = useState(agent.request);
  const [answered, setAnswered] = useState('');
  const { isReadOnly } = useAbilities();
  const now = identityOf(agent.request);
  const isStale = identityOf(held) !== now;

  useLayoutEffect(() => {
    if (!isStale) return undefined;
    if (!held || isReadOnly || identityOf(held) === answered) return setHeld(agent.request);
    const timer = agent.request ? undefined : setTimeout(() => setHeld(null), CLOSED_STAYS_MS);
    return () => clearTimeout(timer);
  }, [now, isStale, answered]);

  return (
    held && (
      <RequestCard
        key={identityOf(held)}
        agent={agent}
        request={isStale ? held : (agent.request ?? held)}
        isStale={isStale}
        onAnswered={() => setAnswered(identityOf(held))}
        onNext={() => setHeld(agent.request)}
      />
    )
  );
}

interface CardProps {
  agent: LiveAgent;
  request: Request;
  isStale: boolean;
  onAnswered: () => void;
  onNext: () => void;
}

function RequestCard({ agent, request, isStale, onAnswered, onNext }: CardProps): VNode {
  const { runtimeId, kind, dialog } = request;
  const { isReadOnly, isLive } = useAbilities();
  const [phase, setPhase] = useState<'new' | 'open' | 'sending'>('new');
  const [message, setMessage] = useState('');
  const card = useRef<HTMLElement>(null);
  const words = wordsFor(agent, dialog);
  useEffect(() => {
    const timer = setTimeout(() => setPhase('open'), ARMED_AFTER_MS);
    return () => clearTimeout(timer);
  }, []);

  async function answer(choice: Choice): Promise<void> {
    if (isStale) return setMessage(CHANGED);
    if (!isLive) return setMessage('There is no connection, so nothing was sent.');
    if (phase === 'new') return setMessage('This request has only just come up, so nothing was sent.');
    if (phase === 'sending') return;
    setPhase('sending');
    setMessage('Sending…');
    const result = await act('answer', { id: runtimeId, dialog: dialog.id, ...choice });
    if (result.status === 'answered' || result.status === 'done') {
      words.set('');
      if (card.current?.contains(document.activeElement))
        document.querySelector<HTMLElement>('main h1')?.focus();
      tell(`Answered ${agent.name}${'label' in result && result.label ? `: ${result.label}` : ''}`);
      return onAnswered();
    }
    const refusal = result.status === 'dialog-changed' ? CHANGED : result.message;
    if (!card.current) tell(`${agent.name}: ${refusal}`, 'fault');
    setPhase('open');
    setMessage(refusal);
  }

  const hasChanged = isStale && phase !== 'sending';
  return (
    <section ref={card} class={`request stack ${hasChanged ? 'stale' : ''}`} aria-labelledby="request-title">
      <h2 id="request-title">
        {agent.name}{' '}
        {dialog.asksTrust ? 'asks for trust' : kind === 'permission' ? 'asks for permission' : 'asks'}
      </h2>
      <pre class={kind === 'question' && (dialog.options.length > 0 || dialog.takesText) ? 'prose' : ''}>
        {escapeInText(dialog.request)}
      </pre>
      {dialog.isPartial && (
        <p class="warning">Its screen shows only a part of this request, so it may ask for more.</p>
      )}
      {dialog.asksTrust && (
        <p class="warning">
          Its program remembers this for the whole project, and may then run what the project's settings say.
          If you deny it, the program may end and ask again.
        </p>
      )}
      {!isReadOnly && (
        <Choices
          agent={agent}
          request={request}
          isInert={isStale || !isLive || phase !== 'open'}
          onChoice={(choice) => void answer(choice)}
        />
      )}
      <p role="status" class="warning">
        {hasChanged && message !== CHANGED
          ? `This request has ${agent.request ? 'been replaced' : 'closed'}.`
          : message}
      </p>
      {hasChanged && agent.request && <button onClick={onNext}>Show the new request</button>}
    </section>
  );
}
