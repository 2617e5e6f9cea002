import type { Environment } from '../../spec/expand.js';
import type { Agent, Position } from '../../spec/types.js';

/** An agent as of one pass. Make it anew for the next: where its paths lead is remembered per object. */
export interface RenderSubject {
  agent: Agent;
  catalogRoot: string;
  specFolder: string;
  /** Absolute and expanded. */
  workspace: string;
  environment: Environment;
  /** The ids of the JSON entries that its earlier renders put in each file, by real path. */
  ownEntries?: ReadonlyMap<string, string[]>;
  /** The hashes at which a file holds nothing but what its renders wrote, by real path. */
  ownHashes?: ReadonlyMap<string, string[]>;
}

export interface RenderProblem {
  /** The problem is that git tracks the destination. */
  isTracked?: boolean;
  code: 'render-error' | 'render-owner-conflict' | 'bad-path' | 'unset-variable';
  message: string;
  at: Position;
}

export interface RenderOutput {
  /** Absolute, with no symlink in it. */
  path: string;
  /** Of the final content. */
  sha256: string;
  /** Before this render; null if the file did not exist. */
  previousSha256: string | null;
  /** `copy` or `file` decided all of its bytes, as against a merge into what was there. */
  whole: boolean;
}

/** What one directive does to its file, with its operands expanded and its source read. */
export type Edit =
  { kind: 'replace'; bytes: Buffer; sourceMode?: number } | Upsert | { kind: 'ensure-line'; line: string };

export interface Upsert {
  kind: 'json-upsert';
  patch: JsonObject;
  arrays: 'merge' | 'replace';
}

/** Maps keep the order of keys and take `__proto__`; a string is a scalar's JSON text, so no number rounds. */
export type Json = string | Json[] | JsonObject;
export type JsonObject = Map<string, Json>;

/** An element of an array, or a scalar, and the keys that lead to it. */
export interface JsonEntry {
  keys: string[];
  value: Json;
}

/** One real file, and all that an agent does to it, in order. */
export interface Target {
  path: string;
  edits: Edit[];
  /** Of the first directive that names it. */
  at: Position;
  /** The ids of the JSON entries that the agent's earlier renders put there. */
  ownEntries?: string[];
  /** Those of `ownEntries` that no agent asks for any more. */
  obsolete?: ReadonlySet<string>;
  /** The hashes at which it holds nothing but what those renders wrote. */
  ownHashes?: string[];
}

/** Lines that a git exclude file lacks. */
export interface Exclusion {
  path: string;
  lines: string[];
}

export interface RenderPlan {
  /** The real path of the workspace. */
  workspace: string;
  /** The absolute paths that would be written, git's exclude file included. */
  changes: string[];
  /** Every destination, changed or not. */
  outputs: RenderOutput[];
  /** Why `git-exclude` will have no effect. `applyRender` repeats these. */
  warnings: string[];
  writes: Target[];
  /** The agent's own JSON entries in each file, as far as they are known before anything is written. */
  ownEntries: Map<string, string[]>;
  exclusion: Exclusion | null;
}
