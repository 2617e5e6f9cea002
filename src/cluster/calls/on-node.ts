import type { TenureError } from '../../base/errors.js';
import type { Named } from '../../operations/table/entry.js';
import type { Heard, Request } from '../node/perform.js';
import type { Nomad } from '../nomad/http.js';
import type { Overview } from '../placement/overview.js';
import type { Entry } from '../store/entry.js';
import type { Former } from '../store/lookup.js';
import { call } from './call.js';
import { askEachNode } from './each-node.js';
import { exchange } from './exchange.js';
import { pack, unpack } from './packing.js';
import { visit } from './visit.js';

/* Running an operation of the table on a node. `operation` is its function there, and gives only its name and types. */

type Listener = (...heard: unknown[]) => unknown;
type Remote<Given, Outcome> = ((options: Given) => Promise<Outcome>) & Named;

/** On one agent's own catalog. `options` holds the input and the listeners. */
export async function onNode<Given, Outcome>(
  nomad: Nomad,
  entry: Entry,
  operation: Remote<Given, Outcome>,
  options: NoInfer<Given>,
  { signal = nomad.signal, onSent }: { signal?: AbortSignal; onSent?: () => void } = {},
): Promise<Outcome & { node: string }> {
  const request = toRequest(operation, options);
  const given = options as Record<string, unknown>;
  // A signal in the input, such as `followUntil`, has a twin on the node. Until that exists, it ends the call.
  const unsent = new AbortController();
  let abortTwin: (key: string) => void = () => unsent.abort();
  const unwatch = request.signals.map((key) => {
    const [watched, relay] = [given[key] as AbortSignal, (): void => abortTwin(key)];
    if (watched.aborted) relay();
    watched.addEventListener('abort', relay);
    return () => watched.removeEventListener('abort', relay);
  });
  try {
    return (await call(nomad, entry, 'perform', request, {
      signal: AbortSignal.any([unsent.signal, ...(signal ? [signal] : [])]),
      onEvent: tellerOf(options),
      onSent(send) {
        abortTwin = send;
        onSent?.();
      },
    })) as unknown as Outcome & { node: string };
  } finally {
    unwatch.forEach((stop) => stop());
  }
}

/** On the catalog of every agent that has a node. By bus id: its answer, or why its node gave none. */
export function onEachNode<Given, Outcome>(
  nomad: Nomad,
  overview: Overview,
  operation: Remote<Given, Outcome>,
  input: NoInfer<Given>,
): Promise<Map<string, Outcome | TenureError>> {
  return askEachNode(overview, async (allocation, seats) => {
    const options = { seats, request: toRequest(operation, input) };
    return (await exchange(nomad, allocation, { operation: 'performEach', options })) as Outcome[];
  });
}

/** On the catalog that an unpublished agent has left on its node. */
export function onFormerNode<Given, Outcome>(
  nomad: Nomad,
  { busId, removal }: Former,
  operation: Remote<Given, Outcome>,
  options: NoInfer<Given>,
): Promise<Outcome & { node: string }> {
  const request = {
    operation: 'performLeft',
    options: { request: toRequest(operation, options), nodeId: removal.nodeId },
  } as const;
  return visit(nomad, busId, removal, async (allocation) => ({
    ...((await exchange(nomad, allocation, request, { onEvent: tellerOf(options) })) as Outcome),
    node: allocation.NodeName,
  }));
}

/** Passes what a listener has heard on the node to the caller's own. */
function tellerOf(options: unknown): (event: Heard) => unknown {
  return ({ listener, heard }) =>
    (options as Record<string, Listener>)[listener]?.(...(unpack(heard) as unknown[]));
}

function toRequest({ command }: Named, options: unknown): Request {
  const request: Request = { command, input: {}, listeners: [], signals: [] };
  for (const [key, value] of Object.entries(options ?? {}))
    if (typeof value === 'function') request.listeners.push(key);
    else if (value instanceof AbortSignal) request.signals.push(key);
    else request.input[key] = pack(value);
  return request;
}
