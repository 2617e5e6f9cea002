import { orAborted } from '../../base/time.js';
import type { Fields, Values } from './fields.js';

type Listener = (...heard: unknown[]) => unknown;

/**
 * A caller's listeners, made safe to call from anywhere. None throws or rejects: `onFailure` hears of that instead.
 * None is waited for once the signal has aborted.
 */
export function guardListeners(
  listeners: Values<Fields>,
  signal: AbortSignal,
  onFailure: (error: unknown) => void,
): Values<Fields> {
  const guard =
    (listener: Listener): Listener =>
    (...heard) => {
      try {
        const done = listener(...heard);
        // The operation notices the abort by itself.
        return done instanceof Promise
          ? orAborted(done.catch(onFailure), signal).catch(() => undefined)
          : undefined;
      } catch (error) {
        return onFailure(error);
      }
    };
  return Object.fromEntries(Object.entries(listeners).map(([name, one]) => [name, guard(one as Listener)]));
}
