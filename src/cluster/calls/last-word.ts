/* Nomad does not tell a node that its caller has gone. Until the node finds that out, it goes on with the request. */

const closers = new Set<() => void>();
let mayTakeSignals = false;
let isListening = false;

/** For the command line. A library leaves its host's signals alone. */
export function endCallsOnSignals(): void {
  mayTakeSignals = true;
}

/** Has `close` called if this process ends first. Gives the function that undoes that. */
export function beforeDying(close: () => void): () => void {
  // Not earlier, since a listener would keep Ctrl-C from ending a read of the standard input.
  if (!isListening) listen();
  closers.add(close);
  return () => void closers.delete(close);
}

function listen(): void {
  isListening = true;
  const closeAll = (): void => closers.forEach((close) => close());
  process.on('exit', closeAll);
  if (!mayTakeSignals) return;
  const die = (signal: NodeJS.Signals): void => {
    // The command has an ending of its own.
    if (process.listenerCount(signal) > 1) return;
    closeAll();
    process.off(signal, die).kill(process.pid, signal);
  };
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, die);
}
