/* Nomad does not tell a node that its caller has gone. Until the node finds that out, it goes on with the request. */

// They share one listener, since Node warns of more than ten.
const closers = new Set<() => void>();
const closeAll = (): void => closers.forEach((close) => close());

/** Has `close` called if this process exits first. Gives the function that undoes that. */
export function beforeExit(close: () => void): () => void {
  if (closers.size === 0) process.on('exit', closeAll);
  closers.add(close);
  return () => {
    closers.delete(close);
    if (closers.size === 0) process.off('exit', closeAll);
  };
}
