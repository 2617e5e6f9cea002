import fs from 'node:fs';
import { uptime } from 'node:os';
import { ifPresent } from '../base/errors.js';

/* A time namespace shifts the clocks that its processes see. The shift is taken off, so that all can compare times. */

/** USER_HZ, which is the same on every architecture that Node runs on. */
export const TICKS_PER_SECOND = 100;

let offsets: string | undefined;

function offsetSeconds(clock: 'monotonic' | 'boottime'): number {
  offsets ??= ifPresent(() => fs.readFileSync('/proc/self/timens_offsets', 'utf8')) ?? '';
  const [, seconds = 0, nanoseconds = 0] = new RegExp(`^${clock} +(-?\\d+) +(\\d+)`, 'm').exec(offsets) ?? [];
  return Number(seconds) + Number(nanoseconds) / 1e9;
}

let bootOffsetTicks: number | undefined;
let monotonicOffsetMs: number | undefined;

/** `ticks` is a time since boot, as /proc shows it to this process. */
export function unshiftedTicks(ticks: number): number {
  return ticks - (bootOffsetTicks ??= Math.round(offsetSeconds('boottime') * TICKS_PER_SECOND));
}

/** The clock that process start times are read from. It can be read with no descriptor to spare. */
export function uptimeTicks(): number {
  return unshiftedTicks(Math.round(uptime() * TICKS_PER_SECOND));
}

/** The time of day at those `uptimeTicks`, such as a process's start. */
export function timeOfTicksMs(ticks: number): number {
  return Date.now() - ((uptimeTicks() - ticks) * 1000) / TICKS_PER_SECOND;
}

/** A clock that all processes of one boot share and that nobody can set. */
export function monotonicMs(): number {
  monotonicOffsetMs ??= Math.round(offsetSeconds('monotonic') * 1000);
  return Number(process.hrtime.bigint() / 1_000_000n) - monotonicOffsetMs;
}
