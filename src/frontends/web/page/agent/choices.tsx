import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { escapeControls } from '../../../../base/invisible.js';
import type { AnswerInput } from '../../../../operations/turns/answer.js';
import type { LiveAgent } from '../../messages.js';
import { linkTo } from '../state/route.js';
import { keptText, type Store, useStore } from '../state/store.js';

export type Request = NonNullable<LiveAgent['request']>;
export type Choice = Pick<AnswerInput, 'decision' | 'reason' | 'options' | 'text'>;

/** What has been typed for this request. Not by its id, which changes at any key in the terminal. */
export const wordsFor = ({ id }: LiveAgent, { request }: Request['dialog']): Store<string> =>
  keptText(`answer ${id} ${request.slice(0, 500)}`);

interface ChoicesProps {
  agent: LiveAgent;
  request: Request;
  /** The buttons still take a press, so that the card can say why it did nothing. */
  isInert: boolean;
  onChoice: (choice: Choice) => void;
}

/** What would allow more than this one request has no button. */
export function Choices({ agent, request: { kind, dialog }, isInert, onChoice }: ChoicesProps): VNode {
  const [ticked, setTicked] = useState<number[]>([]);
  const store = wordsFor(agent, dialog);
  const words = useStore(store).trim();
  const options = dialog.options.map((option, index) => ({ ...option, number: index + 1 }));
  const has = (effect: string): boolean => options.some((option) => option.effect === effect);
  const isPermission = kind === 'permission' && options.length > 0;
  const takesText = dialog.takesText ?? (kind === 'question' && !dialog.takesSeveral && has('text'));
  const others = options.filter(({ effect }) => ['allow-always', 'change-mode', 'unknown'].includes(effect));
  const button = (choice: Choice): object => ({ 'aria-disabled': isInert, onClick: () => onChoice(choice) });
  const field = (label: string): VNode => (
    <input
      aria-label={label}
      placeholder={label}
      value={store.value}
      onInput={({ currentTarget }) => store.set(currentTarget.value)}
    />
  );
  const terminal = <a href={linkTo(agent.id, 'terminal')}>terminal</a>;
  const toggle = (number: number): void =>
    setTicked(ticked.includes(number) ? ticked.filter((one) => one !== number) : [...ticked, number]);

  return (
    <>
      {options
        .filter(({ effect }) => effect === 'choose')
        .map(({ label, description, number }) => {
          const text = (
            <span>
              {escapeControls(label)} {description && <small>{escapeControls(description)}</small>}
            </span>
          );
          return dialog.takesSeveral ? (
            <label key={number} class="button option">
              <input type="checkbox" checked={ticked.includes(number)} onChange={() => toggle(number)} />
              {text}
            </label>
          ) : (
            <button key={number} class="option" {...button({ options: [number] })}>
              {text}
            </button>
          );
        })}
      {dialog.takesSeveral && (
        <button class="primary" disabled={ticked.length === 0} {...button({ options: ticked })}>
          Answer
        </button>
      )}
      {takesText && (
        <form class="row" onSubmit={(event) => (event.preventDefault(), onChoice({ text: words }))}>
          {field('Your own answer')}
          <button disabled={!words} aria-disabled={isInert}>
            Answer
          </button>
        </form>
      )}
      {isPermission && (
        <>
          {!dialog.asksTrust && field('If you deny: what to do instead')}
          <div class="buttons">
            <button {...button({ decision: 'deny', reason: words || undefined })}>Deny</button>
            {has('allow') && (
              <button class="primary" {...button({ decision: 'allow' })}>
                {dialog.asksTrust ? 'Trust' : 'Allow once'}
              </button>
            )}
          </div>
        </>
      )}
      {others.length > 0 && <p class="hint">Its other choices are in the {terminal}.</p>}
      {options.length === 0 && !takesText && (
        <p class="hint">
          tenure does not know this screen. Use the {terminal}, or try Interrupt to close it.
        </p>
      )}
    </>
  );
}
