import { bestEffort, messageOf } from '../base/errors.js';
import { randomName } from '../base/files.js';
import { recordEvent } from '../catalog/journal.js';
import type { Site } from '../catalog/paths.js';
import { monotonicMs } from '../platform/clocks.js';
import { bootId } from '../platform/machine.js';
import type { ProcessId } from '../platform/proc.js';
import { killScope } from '../platform/scopes.js';
import { pauseProcesses, signalProcess, type StopSignal } from '../platform/signal.js';
import type { ProcessEntry } from '../platform/table.js';
import type { FirstSignal } from '../spec/types.js';
import { appendToRecord, readRecord } from './record-store.js';
import type { LaunchRecord, StopReason } from './record.js';
import { StopOrder } from './stop-order.js';

export interface SentSignal {
  /** For a stray, which has no record to say which task it was, the bus id. */
  runtimeId: string;
  pid: number;
  signal: StopSignal;
}

export interface StopTarget {
  agent: string | null;
  tag: string;
  /** Null for a stray. */
  record: LaunchRecord | null;
  members: ProcessEntry[];
  reason: StopReason;
  graceMs: number;
  signal: FirstSignal;
}

export interface StopProgress {
  signals: SentSignal[];
  errors: string[];
  /** Until SIGKILL; negative once it is due. */
  remainingMs: number;
}

type Sent = Omit<StopProgress, 'remainingMs'>;

interface Stop {
  agent: string | null;
  deadlineMs: number;
  untagged: ProcessId[];
  killed: Set<number>;
  hungUp: Set<number>;
  /** The readers of pipes that have had no signal, with the time at which it is due. */
  spared: Map<number, number>;
}

// Most readers end by themselves once their pipe is closed.
const READER_PATIENCE_MS = 500;

/** The spared readers that have outlasted what fed them. */
function unfed({ spared }: Stop, members: ProcessEntry[], stillFed: ProcessEntry[]): ProcessEntry[] {
  return members.filter((member) => {
    const dueAtMs = stillFed.includes(member) ? undefined : spared.get(member.pid);
    if (dueAtMs === Infinity) spared.set(member.pid, monotonicMs() + READER_PATIENCE_MS);
    return dueAtMs !== undefined && dueAtMs <= monotonicMs() && spared.delete(member.pid);
  });
}

/**
 * Stops launches one step at a time, so that a slow stop delays nothing else. The record holds the
 * deadline for everyone; memory serves where there is no record or the disk is full.
 */
export class Stopper {
  private readonly stops = new Map<string, Stop>();

  constructor(private readonly site: Site) {}

  get tags(): string[] {
    return [...this.stops.keys()];
  }

  remembered(tag: string): ProcessId[] {
    return this.stops.get(tag)?.untagged ?? [];
  }

  agentOf(tag: string): string | null | undefined {
    return this.stops.get(tag)?.agent;
  }

  forget(tag: string): void {
    this.stops.delete(tag);
  }

  step(target: StopTarget): StopProgress {
    const known = this.stops.get(target.tag);
    const stop: Stop = known ?? {
      agent: target.agent,
      deadlineMs: monotonicMs() + target.graceMs,
      untagged: [],
      killed: new Set(),
      hungUp: new Set(),
      spared: new Map(),
    };
    this.stops.set(target.tag, stop);

    const newlyUntagged = target.members
      .filter((entry) => entry.tag === null && !stop.untagged.some(({ pid }) => pid === entry.pid))
      .map(({ pid, startTicks }) => ({ pid, startTicks }));
    stop.untagged.push(...newlyUntagged);
    const isFirst = (!known || newlyUntagged.length > 0) && this.writeStopping(target, stop, newlyUntagged);

    const remainingMs = stop.deadlineMs - monotonicMs();
    if (!known && isFirst) return { ...this.begin(target, stop), remainingMs };
    if (remainingMs <= 0) return { ...this.send(target, stop, target.members, 'SIGKILL'), remainingMs };
    return { ...this.goOn(target, stop, remainingMs), remainingMs };
  }

  /** Signals all but the wrappers, which are paused, and the readers of pipes. */
  private begin(target: StopTarget, stop: Stop): Sent {
    const order = new StopOrder(target.members, target.signal);
    const paused = pauseProcesses(order.wrappers());
    const readers = order.pipeReaders();
    for (const { pid } of readers) stop.spared.set(pid, Infinity);
    const due = target.members.filter((member) => !paused.includes(member) && !readers.includes(member));
    return this.sendWithHangUps(target, stop, order, due);
  }

  /** Signals those that were held back, as their turn comes. */
  private goOn(target: StopTarget, stop: Stop, remainingMs: number): Sent {
    const order = new StopOrder(target.members, target.signal);
    const readers = stop.spared.size > 0 ? order.pipeReaders() : [];
    const released = order.released(remainingMs < target.graceMs / 2);
    const due = new Set([...released, ...unfed(stop, target.members, readers)]);
    return this.sendWithHangUps(target, stop, order, [...due]);
  }

  private sendWithHangUps(target: StopTarget, stop: Stop, order: StopOrder, due: ProcessEntry[]): Sent {
    const shells = order.idleShells().filter(({ pid }) => !stop.hungUp.has(pid));
    for (const { pid } of shells) stop.hungUp.add(pid);
    const first = this.send(target, stop, due, target.signal);
    const hangUps = this.send(target, stop, shells, 'SIGHUP');
    return { signals: [...first.signals, ...hangUps.signals], errors: first.errors };
  }

  /** True unless another writer's line came first; that one's deadline is then adopted. */
  private writeStopping({ record, reason }: StopTarget, stop: Stop, members: ProcessId[]): boolean {
    if (record === null || record.problem?.kind === 'newer') return true;
    const writer = randomName();
    const at = new Date().toISOString();
    const { deadlineMs } = stop;
    bestEffort(() =>
      appendToRecord(record.path, {
        type: 'stopping',
        at,
        bootId: bootId(),
        writer,
        reason,
        deadlineMs,
        members,
      }),
    );
    const lines = readRecord(this.site, record.runtimeId, record.tag)?.stopping ?? [];
    const first = lines.find((line) => line.bootId === bootId());
    if (first === undefined || first.writer === writer) return true;
    stop.deadlineMs = first.deadlineMs;
    return false;
  }

  private send(target: StopTarget, stop: Stop, members: ProcessEntry[], signal: StopSignal): Sent {
    const runtimeId = target.record?.runtimeId ?? target.agent ?? '';
    const signals: SentSignal[] = [];
    const errors: string[] = [];
    const scope = members.find((member) => member.scope)?.scope;
    const isScopeKilled = signal === 'SIGKILL' && scope !== undefined && killScope(scope);
    for (const member of members) {
      const { pid, name } = member;
      try {
        const isSent = (isScopeKilled && member.scope) || signalProcess(member, signal);
        if (!isSent || stop.killed.has(pid)) continue;
        if (signal === 'SIGKILL') stop.killed.add(pid);
        signals.push({ runtimeId, pid, signal });
      } catch (error) {
        // Another user's process ends with its scope, once the grace is over.
        if (signal !== 'SIGKILL' && member.scope) continue;
        errors.push(
          `pid ${pid} (${name}) cannot be signalled: ${messageOf(error)}; to end it: sudo kill -KILL ${pid}`,
        );
      }
    }
    const pids = signals.map(({ pid }) => pid);
    if (pids.length > 0) {
      const message = `${signal} to pid ${pids.join(', ')}`;
      const details = { signal, pids, reason: target.reason };
      recordEvent(this.site, { type: 'signal', agent: target.agent, runtimeId, message, details });
    }
    return { signals, errors };
  }
}
