import pLimit from 'p-limit';
import { TenureError } from '../../base/errors.js';
import { addTo } from '../../base/groups.js';
import type { Seat } from '../node/self.js';
import type { Allocation } from '../nomad/scheduler.js';
import type { Overview } from '../placement/overview.js';
import type { Entry } from '../store/entry.js';
import { NotReached } from './exchange.js';

// Below Nomad's limit for the connections from one address.
const NODES_AT_ONCE = 64;

export function seatOf({ busId, record: { host, incarnation } }: Entry): Seat {
  return { busId, host, incarnation };
}

/** The agents that have a node, by its id. */
export function entriesByNode({ agents }: Overview): Map<string, Entry[]> {
  const groups = new Map<string, Entry[]>();
  for (const { entry } of agents) if (entry.node) addTo(groups, entry.node.id, entry);
  return groups;
}

/** Asks one node through one of its allocations, or through a second if the first has just gone. */
export async function askNode<T>(
  { allocations }: Overview,
  [first]: Entry[],
  ask: (allocation: Allocation) => Promise<T>,
): Promise<T> {
  const [one, other] = allocations.get(first?.node?.id ?? '') ?? [];
  if (!one)
    throw new TenureError('runtime-unknown', `the node ${first?.node?.name} has no supervisor to ask`);
  try {
    return await ask(one);
  } catch (error) {
    if (error instanceof NotReached && other) return ask(other);
    throw error;
  }
}

/** By bus id, each placed agent's answer, or why its node gave none. It takes one call for each node. */
export async function askEachNode<T>(
  overview: Overview,
  ask: (allocation: Allocation, seats: Seat[]) => Promise<T[]>,
): Promise<Map<string, T | TenureError>> {
  const answers = new Map<string, T | TenureError>();
  await pLimit(NODES_AT_ONCE).map(entriesByNode(overview).values(), async (entries) => {
    try {
      const given = await askNode(overview, entries, (allocation) => ask(allocation, entries.map(seatOf)));
      given.forEach((answer, index) => answers.set(entries[index]?.busId ?? '', answer));
    } catch (error) {
      if (!(error instanceof TenureError) || ['denied', 'aborted'].includes(error.code)) throw error;
      for (const { busId } of entries) answers.set(busId, error);
    }
  });
  return answers;
}
