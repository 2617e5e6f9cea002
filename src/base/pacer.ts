import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 5;

/** Synchronous file calls are the fast ones. Awaiting this between them lets timers and sockets be served. */
export function pacer(): () => Promise<void> | undefined {
  let sliceEndsMs = performance.now() + SLICE_MS;
  return () =>
    performance.now() < sliceEndsMs
      ? undefined
      : setImmediate().then(() => void (sliceEndsMs = performance.now() + SLICE_MS));
}
