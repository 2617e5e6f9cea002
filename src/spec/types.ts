import type { OwnProfile, Profile } from './profile/profile.js';

/** Both count from 1. Columns count code points. */
export interface Position {
  line: number;
  column: number;
}

export type IssueCode =
  | 'parse-error'
  | 'no-identity'
  | 'unknown-type'
  | 'unknown-task-kind'
  | 'unknown-node'
  | 'unsupported-format'
  | 'unreadable'
  | 'dup-id'
  | 'not-runnable'
  | 'render-error'
  | 'render-owner-conflict'
  | 'bad-path'
  | 'env-file'
  | 'unset-variable'
  | 'id-path-mismatch'
  | 'host-path-mismatch'
  | 'dangling-supervisor'
  | 'bad-owner'
  | 'dangling-import'
  | 'shared-daemon'
  | 'refused-prompt'
  | 'no-conversation'
  | 'unmeasurable-budget'
  | 'no-mcp'
  | 'no-trust'
  | 'no-auto-continue';

/** A problem at a place in one file. */
export interface Diagnostic extends Position {
  severity: 'error' | 'warn';
  code: IssueCode;
  /** The cause and the fix. */
  message: string;
}

/** What a stop begins with. */
export type FirstSignal = 'SIGTERM' | 'SIGINT' | 'SIGHUP' | 'SIGQUIT' | 'SIGUSR1' | 'SIGUSR2';

export type TaskKind = 'pty' | 'exec';
export type DesiredState = 'running' | 'suspended' | 'retired';
export type Lifecycle = 'service' | 'adopt-only';
export type ConversationPolicy = 'fresh' | 'resume';

/** Pairs, not an object, so that `__proto__` is a name like any other and order is kept. */
export type Pairs = [name: string, value: string][];

export interface RestartPolicy {
  attempts: number;
  intervalMs: number;
  delayMs: number;
  mode: 'delay' | 'fail';
  /** Left out, it is `always`. */
  on?: 'always' | 'failure';
  /** The factor by which each pause is longer than the one before. */
  backoff?: number;
  maxDelayMs?: number;
  /** The share of a pause by which it may be cut short. */
  jitter?: number;
}

/** For all of an agent's tasks together. */
export interface Limits {
  memoryBytes?: number;
  /** In cores. */
  cpu?: number;
}

export interface Budget {
  /** Of input that was not cached, and of output. */
  tokens: number;
  /** The length of the window that ends now. Null: the agent's whole life. */
  perMs: number | null;
}

export interface AutoContinue {
  on: ('interrupted' | 'error' | 'limit')[];
  /** In a row, with no turn that is done between them. */
  attempts: number;
  /** Before the first attempt after an API error. */
  delayMs: number;
}

export interface Schedule {
  cron: string;
  prompt: string;
  /** Null for the machine's. */
  timezone: string | null;
  /** A shell command. An occurrence is queued only if it exits with 0. */
  condition: string | null;
  at: Position;
}

/** What an agent's spec says of the time when it is left alone. */
export interface Overnight {
  budget?: Budget;
  autoContinue?: AutoContinue;
  schedules?: Schedule[];
  stuckAfterMs?: number;
  sleepAfterMs?: number;
}

/** The helpers that an agent may start by itself. */
export interface Delegation {
  /** Of the project's file. */
  templates: string[];
  /** How many agents may be below it at once, at any depth. */
  max: number;
  at: Position;
}

/** An agent above another, whose budget that one spends too. */
export interface Owner {
  busId: string;
  host: string;
  budget?: Budget;
}

/** A name or a path as written, before expansion. */
export interface Located {
  text: string;
  at: Position;
}

export interface DeclaredWorkspace extends Located {
  /** What to clone there, if it is missing. Without a branch, git takes the default one. */
  git?: { url: string; branch: string | null };
  /** The repository that it is a worktree of. The branch is named for the agent by default, and starts at the head. */
  worktree?: { of: string; branch: string | null; from: string | null };
}

export type Program = { command: string } | { argv: string[] };

/** A task with the agent's defaults applied. Nothing in it is expanded yet. */
export interface Task {
  /** `agent` for the compact form. */
  name: string;
  runtimeId: string;
  kind: TaskKind;
  /** Null for a task that names no command; such a task can only be adopted. */
  program: Program | null;
  cwd: Located | null;
  /** The agent's `env`, then the task's own; each name once. */
  env: Pairs;
  /** The task's own `env-file` nodes, and the names in its own `env`, which win over them. */
  envFiles: Located[];
  ownEnvNames: string[];
  /** The task's own `require-env` names. */
  requiredEnv: string[];
  tags: Pairs;
  keep: boolean;
  lifecycle: Lifecycle;
  stopGraceMs: number;
  stopSignal: FirstSignal;
  logLimitBytes: number;
  /** An adapter's name, or `none`. Null leaves it to the program's name. */
  adapter: string | null;
  /** All that its catalog has, if it has any. */
  profiles?: OwnProfile[];
  conversation: ConversationPolicy;
  /** The spec itself says `resume`. */
  asksToResume?: true;
  /** Whether its adapter gives the program `tenure mcp`. */
  mcp?: true;
  at: Position;
}

export interface Resource {
  name: string;
  /** The `_tag` property. */
  tag: string;
  uri: string;
  relation: string | null;
  reason: string | null;
}

export type RenderDirective = { at: Position } & (
  | { kind: 'copy'; source: string; destination: string }
  | { kind: 'file'; destination: string; text: string }
  | { kind: 'json-upsert'; destination: string; json: string; arrays?: 'merge' | 'replace' }
  | { kind: 'ensure-line'; destination: string; line: string }
  | { kind: 'git-exclude'; paths: string[] }
);

export interface PluginUse {
  name: string;
  /** A folder that the user manages; null for a plugin from the store. */
  path: string | null;
  at: Position;
}

/** An agent whose declaration has no errors. */
export interface Agent extends Overnight {
  busId: string;
  host: string;
  identity: string;
  /** Whether the file itself says so, rather than its place. An argument declares the identity too. */
  declares: { host: boolean; identity: boolean };
  name: string | null;
  description: string | null;
  role: string | null;
  supervisor: { id: string; at: Position } | null;
  /** The bus id of the agent that it is retired with. */
  owner?: Located;
  /** All above it, the nearest first. Like `ownerProblem`, only a catalog can tell this. */
  owners?: Owner[];
  /** Why it may not be launched under its owner. */
  ownerProblem?: string;
  delegate?: Delegation;
  workspace: DeclaredWorkspace | null;
  /** The agent-level `env` alone, which `workspace` and `render` expand against. */
  env: Pairs;
  envFiles: Located[];
  requiredEnv: string[];
  limits: Limits | null;
  desiredState: DesiredState;
  desiredStateReason: string | null;
  restart: RestartPolicy;
  /** The spec has a `restart` block. */
  declaresRestart?: true;
  tasks: Task[];
  /** Runs to its end once for each workspace, before the tasks. */
  setup?: Task;
  /** Shell commands: one runs before its worktree is removed, and one must pass before its work is merged. */
  teardown?: string;
  check?: string;
  /** The variables that each get a port of the agent's own. */
  ports?: string[];
  /** Its coding agents are told to trust the folders that they run in. */
  trust?: true;
  resources: Resource[];
  render: RenderDirective[];
  plugins: PluginUse[];
  ding: boolean;
  /** `meta { managed-by "..." }`. */
  managedBy: string | null;
  at: Position;
}

/** Where a file lies, which supplies the identity and host that it leaves out. */
export interface Place {
  /** Below the catalog's root, joined by `/`. Null for bytes that are not in a catalog yet. */
  relativePath: string | null;
  askingHost: string;
}

/** One `agent` node. */
export interface ResolvedNode {
  /** Known for most broken nodes too, so that their tasks can be attributed. */
  id: { busId: string; host: string; identity: string } | null;
  /** Known for most broken nodes too, so that no owner is removed from over them. */
  owner?: string;
  /** Null if the node, or its file as a whole, has an error. */
  agent: Agent | null;
  issues: Diagnostic[];
  at: Position;
}

export interface ResolvedSpec {
  /** In file order. Empty if the file does not parse or holds no `agent` node. */
  nodes: ResolvedNode[];
  profile?: Profile;
  /** Problems of the file as a whole. */
  issues: Diagnostic[];
}
