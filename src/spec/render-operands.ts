import { posix } from 'node:path';
import { escapeControls } from '../base/text.js';
import { MAX_DEPTH } from './limits.js';

/** Why `path` cannot be a file of the workspace, judged by its text alone. Worded to follow the path. */
export function destinationProblem(path: string): string | undefined {
  if (path.startsWith('/') || path.startsWith('~/')) return 'is absolute; make it relative to the workspace';
  const normal = posix.normalize(path);
  if (normal === '..' || normal.startsWith('../')) return 'leaves the workspace; keep it inside';
  if (/(^|\/)\.{0,2}$/.test(path)) return 'is a folder; name a file';
  return undefined;
}

/** Why `text` cannot be the patch of a `json-upsert`. Worded to follow "The JSON". */
export function jsonPatchProblem(text: string): string | undefined {
  let patch: unknown;
  try {
    patch = JSON.parse(text);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    return `does not parse (${escapeControls(error.message)}); fix it, and keep variables inside strings`;
  }
  if (typeof patch !== 'object' || patch === null || Array.isArray(patch)) return 'is no object; write {...}';
  return isDeeperThan(patch, MAX_DEPTH)
    ? `is nested more than ${MAX_DEPTH} levels deep; flatten it`
    : undefined;
}

function isDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((member) => isDeeperThan(member, levels - 1));
}

/** Why `text` cannot be one line of a file. */
export function lineProblem(text: string): string | undefined {
  return /[\r\n]/.test(text) ? 'holds a line break; give each line by itself' : undefined;
}
