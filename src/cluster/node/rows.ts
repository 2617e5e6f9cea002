import { errorOf } from '../../base/errors.js';
import { sleep } from '../../base/time.js';
import { Branches } from '../../operations/watch/branches.js';
import { Fleet } from '../../operations/watch/fleet.js';
import type { Row } from '../../operations/watch/row.js';
import { memoryBytes } from '../../platform/usage.js';
import type { Context } from './context.js';
import { type Seat, siteOf } from './self.js';

const SEND_EVERY_MS = 200;
const MEASURE_EVERY_MS = 20_000;

/** By bus id. Null for an agent of which the node has neither a spec nor a task. */
export type RowChanges = [busId: string, row: Row | null][];

/** Sends the rows of `top` for this node's agents, and then each that changes. */
export async function followRows(
  { seats }: { seats: Seat[] },
  { self, signal, emit }: Context<RowChanges>,
): Promise<object> {
  const changed = new Set(seats);
  const branches = new Branches(() => seats.forEach((seat) => changed.add(seat)));
  const fleets = new Map(seats.map((seat) => [seat, new Fleet(siteOf(self, seat), () => changed.add(seat))]));

  const rowOf = (seat: Seat): Row | null => {
    const row = fleets.get(seat)?.rows.find(({ id }) => id === seat.busId);
    if (!row) return null;
    let bytes = 0;
    const failure = errorOf(() => row.processes.forEach((member) => (bytes += memoryBytes(member))));
    const branch = row.folder === null ? null : branches.of(row.folder);
    const elsewhere = { node: self.node.name, branch, memory: failure ? ('unknown' as const) : bytes };
    return { ...row, processes: [], folder: null, elsewhere };
  };

  try {
    for (const fleet of fleets.values()) await fleet.readAll();
    for (let measuredAtMs = performance.now(); !signal.aborted;) {
      const due = [...changed];
      changed.clear();
      if (due.length > 0) await emit(due.map((seat) => [seat.busId, rowOf(seat)]));
      await sleep(SEND_EVERY_MS);
      if (performance.now() - measuredAtMs < MEASURE_EVERY_MS) continue;
      measuredAtMs = performance.now();
      // They may have started other processes.
      for (const [{ busId }, fleet] of fleets) await fleet.readAgents([busId]);
    }
    return {};
  } finally {
    branches.close();
    await Promise.all([...fleets.values()].map((fleet) => fleet.close()));
  }
}
