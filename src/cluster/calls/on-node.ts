import type { TenureError } from '../../base/errors.js';
import type { Named } from '../../operations/table/entry.js';
import type { Heard, Request } from '../node/perform.js';
import type { Nomad } from '../nomad/http.js';
import type { Overview } from '../placement/overview.js';
import type { Entry } from '../store/entry.js';
import { call } from './call.js';
import { askEachNode } from './each-node.js';
import { exchange, type Hooks } from './exchange.js';
import { pack, unpack } from './packing.js';

/* Running an operation of the table on a node. `operation` is its function there, and gives only its name and types. */

type Listener = (...heard: unknown[]) => void | Promise<void>;
type Remote<Given, Outcome> = ((options: Given) => Promise<Outcome>) & Named;

/** On one agent's own catalog. `options` holds the input and the listeners. */
export async function onNode<Given, Outcome>(
  nomad: Nomad,
  entry: Entry,
  operation: Remote<Given, Outcome>,
  options: NoInfer<Given>,
  hooks: Pick<Hooks<'perform'>, 'signal' | 'onSent'> = {},
): Promise<Outcome & { node: string }> {
  const listeners = options as Record<string, Listener | undefined>;
  const onEvent = ({ listener, heard }: Heard): void | Promise<void> =>
    listeners[listener]?.(...(unpack(heard) as unknown[]));
  const answer = await call(nomad, entry, 'perform', toRequest(operation, options), { ...hooks, onEvent });
  return answer as unknown as Outcome & { node: string };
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
    const { signal } = nomad;
    return (await exchange(
      nomad,
      allocation,
      { operation: 'performEach', options, version: null },
      { signal },
    )) as Outcome[];
  });
}

function toRequest({ command }: Named, options: unknown): Request {
  const given = Object.entries(options ?? {});
  return {
    command,
    input: pack(Object.fromEntries(given.filter(([, value]) => typeof value !== 'function'))),
    listeners: given.flatMap(([key, value]) => (typeof value === 'function' ? key : [])),
  };
}
