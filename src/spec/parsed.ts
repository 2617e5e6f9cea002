import type { Profile } from './profile/profile.js';
import type {
  ConversationPolicy,
  FirstSignal,
  DeclaredWorkspace,
  DesiredState,
  Delegation,
  Diagnostic,
  Lifecycle,
  Limits,
  Located,
  Overnight,
  Pairs,
  PluginUse,
  Position,
  Program,
  RenderDirective,
  Resource,
  RestartPolicy,
  TaskKind,
} from './types.js';

/** What a task may say for itself, or an agent for all of its tasks. */
export interface TaskSettings {
  env?: Pairs;
  /** `ST_AGENT` in that `env`, which can be checked only once the bus id is known. */
  claimedBusId?: Located;
  envFiles?: Located[];
  requiredEnv?: string[];
  keep?: boolean;
  lifecycle?: Lifecycle;
  stopGraceMs?: number;
  stopSignal?: FirstSignal;
  logLimitBytes?: number;
  /** Any text: which adapters there are is known only when the spec is resolved. */
  adapter?: Located;
  conversation?: ConversationPolicy;
  mcp?: boolean;
}

export interface ParsedTask extends TaskSettings {
  /** Left out by the compact form. */
  name?: string;
  kind: TaskKind;
  id?: Located;
  program?: Program;
  cwd?: Located;
  tags?: Pairs;
  at: Position;
}

/** An `agent` node as written: no defaults, and nothing from the file's place. */
export interface ParsedAgent extends TaskSettings, Overnight {
  identity?: Located;
  host?: Located;
  /** The node tries to give an identity or host and fails, so its place must not stand in. */
  idUnreadable?: true;
  name?: string;
  description?: string;
  role?: string;
  supervisor?: Located;
  owner?: Located;
  delegate?: Delegation;
  workspace?: DeclaredWorkspace;
  /** Set if the worktree has no path, and so goes in here under the agent's identity. */
  worktreesFolder?: string;
  setup?: Located;
  teardown?: Located;
  check?: Located;
  ports?: Located[];
  trust?: boolean;
  desiredState?: DesiredState;
  desiredStateReason?: string;
  restart?: Partial<RestartPolicy>;
  limits?: Limits;
  tasks: ParsedTask[];
  resources?: Resource[];
  render?: RenderDirective[];
  plugins?: PluginUse[];
  ding?: true;
  managedBy?: string;
  issues?: Diagnostic[];
  at: Position;
}

/** All that a file's bytes say. Plain JSON, so it can be cached by their hash. */
export interface ParsedSpec {
  agents: ParsedAgent[];
  /** Only in a file without agents. */
  profile?: { read: Profile; at: Position };
  /** Problems of the file as a whole. */
  issues?: Diagnostic[];
  /** For valid KDL with no agent: the error to give if the file was meant to hold one. */
  whyNoAgent?: Diagnostic;
}
