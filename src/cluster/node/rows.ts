import { remembered } from '../../base/memory.js';
import { sleep } from '../../base/time.js';
import { Branches } from '../../operations/watch/branches.js';
import { Fleet } from '../../operations/watch/fleet.js';
import { memoryOf } from '../../operations/watch/memory.js';
import type { Row } from '../../operations/watch/row.js';
import { todayOf } from '../../operations/usage/today.js';
import { UsageMeter } from '../../runtime/usage/meter.js';
import { NOT_TAKEN_UP } from '../placement/unseen.js';
import type { Context } from './context.js';
import { type Seat, siteOf } from './self.js';

const SEND_EVERY_MS = 200;
const MEASURE_EVERY_MS = 20_000;

/** A node's last word on an agent: its row, or why it has none. */
export type Word = Row | { problem: string };
export type RowChanges = [busId: string, word: Word][];

/** Sends the rows of `top` for this node's agents, and then each that changes. */
export async function followRows(
  { seats }: { seats: Seat[] },
  { self, signal, emit }: Context<RowChanges>,
): Promise<object> {
  const changed = new Set(seats);
  const branches = new Branches(() => seats.forEach((seat) => changed.add(seat)));
  const fleets = new Map(
    seats.map((seat) => [seat, new Fleet(siteOf(self, seat), process.env, () => changed.add(seat))]),
  );

  const meters = new Map<Seat, UsageMeter>();

  const rowOf = (seat: Seat): Word => {
    const fleet = fleets.get(seat);
    const row = fleet?.rows.find(({ id }) => id === seat.busId);
    if (!row) return { problem: fleet?.errors[0] ?? NOT_TAKEN_UP };
    const branch = row.folder === null ? null : branches.of(row.folder);
    const meter = remembered(meters, seat, () => new UsageMeter(row.site, row.id));
    const today = row.runsCodingAgent ? todayOf(meter) : undefined;
    const elsewhere = { node: self.node.name, branch, memory: memoryOf(row.processes), today };
    return { ...row, processes: [], folder: null, place: undefined, elsewhere };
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
