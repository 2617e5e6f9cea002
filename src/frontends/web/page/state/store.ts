import { useLayoutEffect, useState } from 'preact/hooks';

/** A value that components follow. */
export class Store<T> {
  private readonly listeners = new Set<() => void>();

  constructor(public value: T) {}

  set(value: T): void {
    this.value = value;
    for (const listener of [...this.listeners]) listener();
  }

  /** Gives the function that stops it. */
  listen(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }
}

export function useStore<T>(store: Store<T>): T {
  const [, redraw] = useState({});
  useLayoutEffect(() => store.listen(() => redraw({})), [store]);
  return store.value;
}

const kept = new Map<string, Store<string>>();

/** Text that outlasts a reload, and is the same in all tabs. */
export function keptText(key: string): Store<string> {
  const known = kept.get(key);
  if (known) return known;
  const store = new Store(localStorage.getItem(key) ?? '');
  store.listen(() => (store.value ? localStorage.setItem(key, store.value) : localStorage.removeItem(key)));
  kept.set(key, store);
  return store;
}

export function forgetKeptTexts(): void {
  localStorage.clear();
  for (const store of kept.values()) store.set('');
}

addEventListener('storage', ({ key }) => {
  for (const [name, store] of kept)
    if (key === null || key === name) store.set(localStorage.getItem(name) ?? '');
});
