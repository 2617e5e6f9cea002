import type { Environment } from '../spec/expand.js';
import type { Agent, Position } from '../spec/types.js';

/** An agent as of one pass. Make it anew for the next: where its paths lead is remembered per object. */
export interface RenderSubject {
  agent: Agent;
  catalogRoot: string;
  specFolder: string;
  /** Absolute and expanded. */
  workspace: string;
  environment: Environment;
}

export interface RenderProblem {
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
  | { kind: 'replace'; bytes: Buffer; sourceMode?: number }
  | { kind: 'json-upsert'; patch: JsonObject }
  | { kind: 'ensure-line'; line: string };

/** Maps keep the order of keys and take `__proto__`; a string is a scalar's JSON text, so no number rounds. */
export type Json = string | Json[] | JsonObject;
export type JsonObject = Map<string, Json>;

/** One real file, and all that an agent does to it, in order. */
export interface Target {
  path: string;
  edits: Edit[];
  /** Of the first directive that names it. */
  at: Position;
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
  exclusion: Exclusion | null;
}
