import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { builtFile } from '../../../base/build-info.js';
import { messageOf, readOr } from '../../../base/errors.js';
import type { Variables } from '../../../catalog/site.js';
import type { ChangeSize } from '../compare.js';
import type { Order } from './order.js';
import { type Measure, readMeasure, type Subject, UNMEASURED } from './store.js';

/** Up to so many are measured at every listing, which waits for them. */
const HANDFUL = 8;
/** Among more, one whose agent has done nothing is measured this often. */
const QUIET_MS = 300_000;

/** The order must fit a pipe's buffer, since the listing may end before it is read. */
const MOST_A_ROUND = 100;

/** How much an agent has changed in its worktree. */
export interface Change {
  /** Null if it is not known. */
  size: ChangeSize | null;
  /** ISO 8601. Null before the first measure. */
  measuredAt: string | null;
  /** It was measured for this very call. Otherwise the agent may have changed more since. */
  isCurrent: boolean;
  /** Why the last measure gave no size. */
  problem: string | null;
}

export interface Watched extends Subject {
  /** When its agent may last have changed anything. */
  activeAtMs: number;
}

/** It is current if its measure began at `sinceMs` or later. */
export function readChange(subject: Subject, sinceMs: number): Change {
  try {
    const { size, atMs, problem } = readMeasure(subject);
    const measuredAt = atMs === null ? null : new Date(atMs).toISOString();
    return { size, measuredAt, isCurrent: atMs !== null && atMs >= sinceMs && atMs <= Date.now(), problem };
  } catch (error) {
    return { size: null, measuredAt: null, isCurrent: false, problem: messageOf(error) };
  }
}

function isPaused({ pause }: Measure, nowMs: number): boolean {
  return pause !== null && nowMs >= pause[0] && nowMs < pause[1];
}

/** Which are due, and which of them are worth waiting for. */
export function orderFor(subjects: Watched[], nowMs = Date.now()): Order {
  const open = subjects
    .map((subject) => ({ subject, known: readOr(() => readMeasure(subject), UNMEASURED) }))
    .filter(({ known }) => !isPaused(known, nowMs))
    .map(({ subject, known: { atMs, pause } }) => ({
      subject,
      ageMs: Math.abs(nowMs - (atMs ?? 0)),
      isActive: subject.activeAtMs >= (atMs ?? 0),
      isSlow: pause !== null,
    }))
    .sort((a, b) => Number(b.isActive) - Number(a.isActive) || b.ageMs - a.ageMs);
  const those = (isWanted: (one: (typeof open)[number]) => boolean): Subject[] =>
    open.filter(isWanted).map(({ subject }) => subject);
  if (subjects.length <= HANDFUL)
    return { awaited: those(({ isSlow }) => !isSlow), later: those(({ isSlow }) => isSlow) };
  // However often they are listed, the rounds leave the machine mostly at rest.
  const leastAgeMs = 300 * subjects.length;
  return {
    awaited: [],
    later: those(({ isActive, ageMs }) => ageMs > (isActive ? leastAgeMs : QUIET_MS)).slice(0, MOST_A_ROUND),
  };
}

export interface Measuring {
  /** The awaited ones are stored, or have proved slow. */
  awaited: Promise<void>;
  ended: Promise<void>;
}

/** Starts a process that does not keep this one alive. If it fails, the figures stay old or unknown, and say so. */
export function startMeasuring(order: Order, environment: Variables): Measuring | undefined {
  const site = (order.awaited[0] ?? order.later[0])?.site;
  if (!site) return undefined;
  const child = readOr(
    () =>
      spawn(process.execPath, [builtFile('measurer.cjs')], {
        cwd: site.catalog,
        env: environment,
        detached: true,
        stdio: ['pipe', 'pipe', 'ignore'],
      }),
    undefined,
  );
  if (!child) return undefined;
  const ended = new Promise<void>((resolve) =>
    child.on('error', () => resolve()).on('close', () => resolve()),
  );
  // With no descriptor left, it has no pipes.
  if (!child.pid) return { awaited: ended, ended };
  child.stdin.on('error', () => undefined).end(JSON.stringify(order));
  child.unref();
  (child.stdout as Socket).unref();
  const told = new Promise<void>((resolve) => child.stdout.on('data', () => resolve()));
  return { awaited: Promise.race([told, ended]), ended };
}
