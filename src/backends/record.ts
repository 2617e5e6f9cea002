import { parseJsonObject } from '../base/files.js';
import type { ProcessId } from '../process/proc.js';
import type { TaskKind } from '../spec/types.js';

export const RECORD_VERSION = 1;

/** `at` is ISO 8601 on every line. */
export interface ClaimedLine {
  type: 'claimed';
  version: number;
  at: string;
  agent: string;
  task: string;
  kind: TaskKind;
  keeperTag: string;
  bootId: string;
  /** A hash of the launch definition, to tell when the spec has drifted from it. */
  fingerprint: string;
  /** The lease on plugin generations: pairs of name and generation. */
  plugins: [name: string, generation: string][];
  cwd: string;
  stopGraceMs: number;
  logLimitBytes: number;
}

export interface StartedLine {
  type: 'started';
  at: string;
  bootId: string;
  pid: number;
  /** Null if the process ended before it could be read. */
  startTicks: number | null;
  forkCount: number | null;
}

/** Only an `ordered` stop is followed by a restart that is not counted as an attempt. */
export type StopReason = 'ordered' | 'leftovers' | 'terminal-lost';

export interface StoppingLine {
  type: 'stopping';
  at: string;
  bootId: string;
  /** Lets each writer tell whether its line came first. */
  writer: string;
  reason: StopReason;
  /** On the monotonic clock of that boot. */
  deadlineMs: number;
  /** Untagged members, which lose their link to the launch once their parent dies. */
  members: ProcessId[];
}

export interface ExitedLine {
  type: 'exited';
  at: string;
  exitCode: number | null;
  signal: string | null;
  /** Why the spawn failed. */
  error: string | null;
  uptimeTicks: number;
}

export type RecordLine = ClaimedLine | StartedLine | StoppingLine | ExitedLine;

export interface RecordContent {
  /** Null exactly if there is a `problem`. */
  claim: ClaimedLine | null;
  problem: { kind: 'damaged' | 'newer' | 'unreadable'; message: string } | null;
  started: StartedLine | null;
  stopping: StoppingLine[];
  exited: ExitedLine | null;
}

export interface LaunchRecord extends RecordContent {
  runtimeId: string;
  tag: string;
  path: string;
}

/** The leading newline ends a torn line, so that it spoils no other. */
export function encodeLine(line: RecordLine): string {
  return `\n${JSON.stringify(line)}\n`;
}

type Check = (value: unknown) => boolean;
const isText: Check = (value) => typeof value === 'string';
const isNumber: Check = (value) => typeof value === 'number';
const isPid: Check = (value) => Number.isInteger(value) && (value as number) > 1;
const orNull =
  (check: Check): Check =>
  (value) =>
    value === null || check(value);
const listOf =
  (check: Check): Check =>
  (value) =>
    Array.isArray(value) && value.every(check);
const shaped = (fields: Record<string, Check>): Check => {
  const checks = Object.entries(fields);
  return (value) =>
    typeof value === 'object' &&
    value !== null &&
    checks.every(([name, check]) => check((value as Record<string, unknown>)[name]));
};

const SHAPES = new Map<unknown, Check>(
  Object.entries({
    claimed: shaped({
      version: (value) => value === RECORD_VERSION,
      at: isText,
      agent: isText,
      task: isText,
      kind: (value) => value === 'pty' || value === 'exec',
      keeperTag: isText,
      bootId: isText,
      fingerprint: isText,
      plugins: listOf(listOf(isText)),
      cwd: isText,
      stopGraceMs: isNumber,
      logLimitBytes: isNumber,
    }),
    started: shaped({
      at: isText,
      bootId: isText,
      pid: isPid,
      startTicks: orNull(isNumber),
      forkCount: orNull(isNumber),
    }),
    stopping: shaped({
      at: isText,
      bootId: isText,
      writer: isText,
      reason: isText,
      deadlineMs: isNumber,
      members: listOf(shaped({ pid: isPid, startTicks: isNumber })),
    }),
    exited: shaped({
      at: isText,
      exitCode: orNull(isNumber),
      signal: orNull(isText),
      error: orNull(isText),
      uptimeTicks: isNumber,
    }),
  } satisfies Record<RecordLine['type'], Check>),
);

export function emptyRecord(problem: RecordContent['problem']): RecordContent {
  return { claim: null, problem, started: null, stopping: [], exited: null };
}

export function parseRecord(text: string, path: string): RecordContent {
  const record = emptyRecord(null);
  for (const piece of text.split('\n')) {
    const value = piece === '' ? undefined : parseJsonObject(piece);
    if (typeof value?.version === 'number' && value.version > RECORD_VERSION)
      return emptyRecord({ kind: 'newer', message: `${path} was written by a newer tenure` });
    if (!SHAPES.get(value?.type)?.(value)) continue;
    const line = value as unknown as RecordLine;
    if (line.type === 'claimed') record.claim ??= line;
    else if (line.type === 'started') record.started ??= line;
    else if (line.type === 'exited') record.exited ??= line;
    else record.stopping.push(line);
  }
  if (record.claim === null) record.problem = { kind: 'damaged', message: `${path} is damaged` };
  return record;
}
