import { randomInt } from 'node:crypto';
import fs from 'node:fs';
import { tolerate } from '../base/errors.js';
import { GONE, listPids, readProcessFile } from './proc.js';

/*
 * sudo and su reset the limits that hold a tag and a mark, but not the core dump filter. A trace is bits 5 to 8
 * of it, which only say whether a core dump includes huge pages and DAX pages. Four bits cannot name an agent,
 * but they tell a process that came from a launch from one that did not.
 */

const SHIFT = 5;
const MASK = 0b1111 << SHIFT;
export const NO_TRACE = 0b0001;
/** The other values are the kernel's default, and what a JVM or a wish for a full or bare dump makes of it. */
const TRACES = [2, 4, 5, 6, 8, 10, 12, 13, 14];
const CROWDED_FOR_MS = 10_000;
export const OWN_TRACE_FILE = '/proc/self/coredump_filter';

function readFilter(pid: number | 'self'): number | undefined {
  const text = readProcessFile(pid, 'coredump_filter');
  return text === undefined ? undefined : parseInt(text, 16);
}

/** Null for a process without one, undefined for one that is gone. */
export function readTrace(pid: number | 'self'): number | null | undefined {
  const filter = readFilter(pid);
  if (filter === undefined) return undefined;
  const bits = (filter & MASK) >> SHIFT;
  return TRACES.includes(bits) ? bits : null;
}

/** For a process whose first thread has ended: only the others still show its trace. */
export function readTraceOfThreads(pid: number): number | null | undefined {
  const threads = tolerate(GONE, () => fs.readdirSync(`/proc/${pid}/task`)) ?? [];
  return threads.map((thread) => readTrace(Number(thread))).find((trace) => trace !== undefined);
}

/** Whatever this process starts from now on inherits it. */
export function setOwnTrace(trace: number): void {
  const otherBits = (readFilter('self') ?? 0) & ~MASK;
  fs.writeFileSync(OWN_TRACE_FILE, `0x${(otherBits | (trace << SHIFT)).toString(16)}`);
}

/** Gives each agent a trace that no process on this machine has, for as long as there is one. */
export class TraceChooser {
  private readonly chosen = new Map<string, number>();
  private crowdedUntilMs = 0;

  traceOf(busId: string): number {
    const trace = this.chosen.get(busId) ?? this.choose();
    this.chosen.set(busId, trace);
    return trace;
  }

  private choose(): number {
    const used = performance.now() < this.crowdedUntilMs ? undefined : new Set(listPids().map(readTrace));
    const free = used ? TRACES.filter((trace) => !used.has(trace)) : [];
    // A large fleet must not read every process for every launch.
    if (used && free.length === 0) this.crowdedUntilMs = performance.now() + CROWDED_FOR_MS;
    const choices = free.length > 0 ? free : TRACES;
    return choices[randomInt(choices.length)] ?? NO_TRACE;
  }
}
