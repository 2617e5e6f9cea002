import * as v from 'valibot';
import { LAUNCH_TERMS } from '../adapters/terms.js';
import { asShape, byType, isNewerThan, openChoice, parseJsonObject } from '../base/json.js';
import type { Containment } from '../platform/scopes.js';
import type { FirstSignal } from '../spec/types.js';
import { EXIT_CAUSE, EXIT_FIELDS } from './exit.js';

export const RECORD_VERSION = 1;

const PID = v.pipe(v.number(), v.integer(), v.minValue(2));

export const TASK_KIND = v.picklist(['pty', 'exec']);
export const PAIRS = v.array(v.tuple([v.string(), v.string()]));

/** Tells whether an env file has changed, and holds none of its values. */
const ENV_FILE_SEAL = v.object({ path: v.string(), salt: v.string(), digest: v.string() });
export type EnvFileSeal = v.InferOutput<typeof ENV_FILE_SEAL>;

/** The agent's limits at the launch. Those that are `inKernel` are set on `slice`, which its scopes share. */
const LAUNCH_LIMITS = v.object({
  memoryBytes: v.nullable(v.number()),
  cpu: v.nullable(v.number()),
  slice: v.nullable(v.string()),
  inKernel: v.array(openChoice<'memory' | 'cpu'>()),
});
export type LaunchLimits = v.InferOutput<typeof LAUNCH_LIMITS>;

/** Digests of an agent's `render`, and of each file that it copies. */
const RENDER_SEAL = v.object({ digest: v.string(), sources: PAIRS });
export type RenderSeal = v.InferOutput<typeof RENDER_SEAL>;

/** The part of a claim that whoever orders the launch supplies. */
export const ORDERED_CLAIM = v.object({
  agent: v.string(),
  task: v.string(),
  /** A hash of the launch definition, to tell when the spec has drifted from it. */
  fingerprint: v.string(),
  /** The lease on plugin generations: pairs of name and generation. */
  plugins: PAIRS,
  cwd: v.string(),
  stopGraceMs: v.number(),
  stopSignal: v.optional(openChoice<FirstSignal>()),
  logLimitBytes: v.number(),
  /** What its adapter added, and the id of the conversation that it resumes. Missing from older claims. */
  adapter: v.nullish(
    v.object({
      name: v.string(),
      arguments: v.array(v.string()),
      variables: PAIRS,
      resumed: v.nullable(v.string()),
      /** This release of the program has no shared daemon. */
      isBeforeDaemons: v.boolean(),
      /** Of the catalog's own profile for it, if there is one. */
      profileDigest: v.optional(v.string()),
      /** What the keeper is to note with the conversation. */
      terms: v.optional(LAUNCH_TERMS),
    }),
  ),
  /** Set if it may hand its work to a daemon all the same. */
  daemon: v.nullish(v.object({ program: v.string(), home: v.string() })),
  envFiles: v.optional(v.array(ENV_FILE_SEAL)),
  limits: v.optional(LAUNCH_LIMITS),
  render: v.optional(RENDER_SEAL),
  /** The tag of the launch from whose sleep it wakes. */
  wokenFrom: v.optional(v.string()),
});

/** `at` is ISO 8601 on every line. */
const CLAIMED = v.object({
  type: v.literal('claimed'),
  version: v.literal(RECORD_VERSION),
  at: v.string(),
  ...ORDERED_CLAIM.entries,
  kind: TASK_KIND,
  keeperTag: v.string(),
  bootId: v.string(),
  // Older claims lack these.
  pidNamespace: v.optional(v.string()),
  initStartTicks: v.nullish(v.number()),
  containment: v.optional(openChoice<Containment>()),
  /** Null if none could be set. Missing if an earlier release launched it. */
  trace: v.optional(v.nullable(v.number())),
  /** Its output goes through a named pipe. Otherwise an exec task holds its log itself. */
  isPiped: v.optional(v.boolean()),
  /** Its keeper holds it to the agent's budget, whenever one is declared. */
  keepsBudget: v.optional(v.boolean()),
  /** Its keeper notes what its coding agent spends. */
  isMetered: v.optional(v.boolean()),
});

const STARTED = v.object({
  type: v.literal('started'),
  at: v.string(),
  bootId: v.string(),
  pid: PID,
  /** Null if the process ended before it could be read. */
  startTicks: v.nullable(v.number()),
  forkCount: v.nullable(v.number()),
});

/** The launch after an `ordered`, `sleep` or `over-budget` stop is not counted as an attempt. */
export type StopReason = 'ordered' | 'leftovers' | 'terminal-lost' | 'memory-limit' | 'sleep' | 'over-budget';

const STOPPING = v.object({
  type: v.literal('stopping'),
  at: v.string(),
  bootId: v.string(),
  /** Lets each writer tell whether its line came first. */
  writer: v.string(),
  reason: openChoice<StopReason>(),
  /** On the monotonic clock of that boot. */
  deadlineMs: v.number(),
  /** Untagged members, which lose their link to the launch once their parent dies. */
  members: v.array(v.object({ pid: PID, startTicks: v.number() })),
});

const EXITED = v.object({
  type: v.literal('exited'),
  at: v.string(),
  ...EXIT_FIELDS,
  cause: EXIT_CAUSE,
  uptimeTicks: v.number(),
  /** Only with exit code 0: whether the machine or the login was ending. Earlier releases did not note it. */
  isAtShutdown: v.optional(v.boolean()),
  /** What the program showed as it gave up on the conversation that it was to resume. */
  resumeFailure: v.optional(v.string()),
});

/** The keeper was told to end right after it wrote `exited`, so that exit was part of a shutdown after all. */
const SHUTDOWN = v.object({ type: v.literal('shutdown'), at: v.string() });

/** A keeper takes over the pipe from the one whose tag is `after`. Of several such lines, the first counts. */
const PICKED_UP = v.object({
  type: v.literal('picked-up'),
  at: v.string(),
  keeperTag: v.string(),
  after: v.string(),
});

/** Someone needs the task that was put to sleep. */
const WANTED = v.object({ type: v.literal('wanted'), at: v.string() });

const LINE = byType([CLAIMED, STARTED, STOPPING, EXITED, SHUTDOWN, PICKED_UP, WANTED]);

export type ClaimedLine = v.InferOutput<typeof CLAIMED>;
export type StartedLine = v.InferOutput<typeof STARTED>;
export type StoppingLine = v.InferOutput<typeof STOPPING>;
export type ExitedLine = v.InferOutput<typeof EXITED>;
export type RecordLine = v.InferOutput<typeof LINE>;

export interface RecordContent {
  /** Null exactly if there is a `problem`. */
  claim: ClaimedLine | null;
  problem: { kind: 'damaged' | 'newer' | 'unreadable'; message: string } | null;
  started: StartedLine | null;
  stopping: StoppingLine[];
  exited: ExitedLine | null;
  /** The tag of the keeper that reads its output. */
  readerTag: string | null;
  isWanted?: true;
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

export function emptyRecord(problem: RecordContent['problem']): RecordContent {
  return { claim: null, problem, started: null, stopping: [], exited: null, readerTag: null };
}

export function parseRecord(text: string, path: string): RecordContent {
  const record = emptyRecord(null);
  for (const piece of text.split('\n')) {
    const value = piece === '' ? undefined : parseJsonObject(piece);
    const isOtherBackend =
      value?.type === 'claimed' && typeof value.kind === 'string' && !v.is(TASK_KIND, value.kind);
    if (isOtherBackend || isNewerThan(RECORD_VERSION, value))
      return emptyRecord({ kind: 'newer', message: `${path} was written by a newer tenure` });
    const line = value && asShape(LINE, value);
    if (!line) continue;
    if (line.type === 'claimed') record.claim ??= line;
    else if (line.type === 'started') record.started ??= line;
    else if (line.type === 'exited') record.exited ??= line;
    else if (line.type === 'shutdown') record.exited &&= { ...record.exited, isAtShutdown: true };
    else if (line.type === 'stopping') record.stopping.push(line);
    else if (line.type === 'wanted') record.isWanted = true;
    else if (line.after === record.readerTag) record.readerTag = line.keeperTag;
    record.readerTag ??= record.claim?.keeperTag ?? null;
  }
  if (record.claim === null) record.problem = { kind: 'damaged', message: `${path} is damaged` };
  return record;
}
