/* What the server says besides the operations' own documents. The page reads these too. */
import type { Failure } from '../../base/result.js';
import type { JournalEvent } from '../../catalog/journal.js';
import type { State } from '../../operations/status/state.js';
import type { TranscriptEntry } from '../../operations/turns/transcript.js';
import type { ChangeSize } from '../../operations/work/compare.js';
import type { BlockedKind, Dialog } from '../../runtime/activity/activity.js';
import type { BudgetStanding } from '../../runtime/budget/standing.js';
import type { LastTurn, QueueState } from '../../runtime/prompts/standing.js';
import type { DesiredState } from '../../spec/types.js';

export interface LiveAgent {
  /** The bus id; for a broken file that suggests none, its path in the catalog. */
  id: string;
  /** The same without this host's name. */
  name: string;
  state: State;
  desiredState: DesiredState | null;
  needsPerson: boolean;
  /** What it asks, or what is wrong. */
  note: string;
  /** When its program came into this state, in ISO 8601. */
  since: string | null;
  /** The task that it was given, as one line. */
  asked: string | null;
  owner: string | null;
  node: string | null;
  runsCodingAgent: boolean;
  /** What it waits for an answer to, and the task that `answer` takes for it. */
  request: { runtimeId: string; kind: BlockedKind | null; dialog: Dialog } | null;
  /** `launch` is another for each start of the task, and null while it does not run. */
  tasks: { runtimeId: string; hasTerminal: boolean; launch: string | null }[];
  /** Null unless it has a worktree on this machine. `size` is null until it has been measured. */
  worktree: { branch: string; base: string | null; size: ChangeSize | null } | null;
  lastTurn: LastTurn | null;
  queue: QueueState | null;
  budget: BudgetStanding | null;
}

export interface FleetMessage {
  type: 'fleet';
  /** The ids of all agents, those who need a person first. */
  order: string[];
  /** Those that have changed since the last message. The first has all. */
  agents: LiveAgent[];
  /** Why the list may be incomplete or out of date. */
  errors: string[];
  hasSupervisor: boolean;
}

export type StreamMessage =
  | FleetMessage
  | { type: 'event'; event: JournalEvent }
  /** `earlier` counts the entries before these. */
  | { type: 'transcript'; entries: TranscriptEntry[]; earlier: number }
  | { type: 'entry'; entry: TranscriptEntry }
  | { type: 'output'; base64: string; isRepaint?: boolean }
  /** Why no output comes for now. */
  | { type: 'problem'; message: string }
  /** Shows that the connection still stands. */
  | { type: 'beat' }
  | { type: 'end'; failure: Failure | null };

export interface Session {
  schema: 'tenure.http.v1';
  status: 'ok';
  version: string;
  /** The host's name, or null on a cluster. */
  host: string | null;
  isReadOnly: boolean;
  /** Those that this caller may use. */
  operations: string[];
}

export interface Project {
  /** For `POST /api/new?project=`. */
  id: string;
  path: string;
  templates: string[];
  /** Its .tenure.kdl says which program to run. */
  namesProgram: boolean;
  /** Why that file cannot be used. */
  problem: string | null;
}

export interface Projects {
  schema: 'tenure.http.v1';
  status: 'ok';
  projects: Project[];
  /** The coding agents on the server's PATH. */
  programs: string[];
  /** Why the list may be incomplete. */
  errors: string[];
}
