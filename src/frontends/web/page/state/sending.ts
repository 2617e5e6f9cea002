import { useEffect } from 'preact/hooks';
import type { Failure } from '../../../../base/result.js';
import { settle } from './calls.js';
import { failure } from './http.js';
import { keptText, useStore } from './store.js';

// The server keeps a call's answer for twice as long.
const CAN_SETTLE_MS = 24 * 3_600_000;

const awaited = new Set<string>();

export interface Sending<T> {
  isSending: boolean;
  send: (call: (key: string) => Promise<T | Failure>) => void;
}

/**
 * For a form whose text is kept. The key of its call is kept too, so that after a reload the page learns whether the text
 * went, and does not offer it a second time.
 */
export function useSending<T>(form: string, onAnswer: (answer: T | Failure) => void): Sending<T> {
  const store = keptText(`sending ${form}`);
  const note = useStore(store);

  const follow = (key: string, answer: Promise<unknown>): void => {
    awaited.add(key);
    void answer.then((result) => {
      awaited.delete(key);
      // Another tab may have heard first.
      if (!store.value.startsWith(key)) return;
      onAnswer(result as T | Failure);
      store.set('');
    });
  };

  useEffect(() => {
    const [key, atMs] = store.value.split(' ');
    if (!key || awaited.has(key)) return;
    const tooOld = failure('It can no longer be told whether this was sent. Look before you send it again.');
    follow(key, Date.now() - Number(atMs) < CAN_SETTLE_MS ? settle(key) : Promise.resolve(tooOld));
  }, [store]);

  return {
    isSending: note !== '',
    send(call) {
      if (store.value !== '') return;
      const key = crypto.randomUUID();
      store.set(`${key} ${Date.now()}`);
      follow(key, call(key));
    },
  };
}
