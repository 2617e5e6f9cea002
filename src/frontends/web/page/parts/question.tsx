import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { Store, useStore } from '../state/store.js';

interface Question {
  title: string;
  text: string;
  /** A command to copy. */
  code?: string;
  /** Text that must be given. */
  field?: { label: string; text: Store<string> } | undefined;
  /** With none, it only tells. */
  choices: { label: string; isDangerous?: boolean }[];
}

const waiting = new Store<(Question & { answer: (label: string | undefined) => void })[]>([]);

/** Gives the label that the user has chosen, or undefined if they have backed out. */
export function ask(question: Question): Promise<string | undefined> {
  return new Promise((answer) => waiting.set([...waiting.value, { ...question, answer }]));
}

export function Questions(): VNode | null {
  const [question] = useStore(waiting);
  if (!question) return null;
  const close = (label: string): void => {
    waiting.set(waiting.value.slice(1));
    question.answer(label || undefined);
  };
  return <Modal key={question} question={question} onClose={close} />;
}

function Modal({ question, onClose }: { question: Question; onClose: (label: string) => void }): VNode {
  const { title, text, code, field, choices } = question;
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog
      ref={dialog}
      aria-labelledby="question-title"
      aria-describedby="question-text"
      onClose={({ currentTarget }) => onClose(currentTarget.returnValue)}
    >
      <form method="dialog" class="stack">
        <h2 id="question-title">{title}</h2>
        <p id="question-text" class="lines">
          {text}
        </p>
        {code && <pre>{code}</pre>}
        {field && (
          <label>
            {field.label}
            <input
              required
              pattern=".*\S.*"
              defaultValue={field.text.value}
              onInput={({ currentTarget }) => field.text.set(currentTarget.value)}
            />
          </label>
        )}
        <div class="buttons">
          <button type="button" onClick={() => dialog.current?.close()}>
            {choices.length > 0 ? 'Cancel' : 'Close'}
          </button>
          {choices.map(({ label, isDangerous }) => (
            <button key={label} value={label} class={isDangerous ? 'danger' : 'primary'}>
              {label}
            </button>
          ))}
        </div>
      </form>
    </dialog>
  );
}
