import fs from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { tolerate } from '../../base/errors.js';
import type { Environment } from '../../spec/expand.js';
import { hasLine, textToAppend } from './content.js';
import { findExcludeFile, findRepository } from './git.js';
import { readRegularFile } from './paths.js';
import type { Exclusion } from './types.js';

/** Null if git already excludes all of `patterns`, and undefined outside a checkout. `workspace` must be a real path. */
export async function planExclusion(
  workspace: string,
  patterns: string[],
  environment: Environment,
): Promise<Exclusion | null | undefined> {
  if (patterns.length === 0) return null;
  const checkout = findRepository(join(workspace, '.git'));
  if (checkout === undefined) return undefined;
  const wanted = [
    ...new Set(patterns.map((pattern) => toExcludeLine(relative(checkout, workspace), pattern))),
  ];
  // On every launch but the first the usual place has them, and git need not be started.
  if (missingLines(join(checkout, '.git/info/exclude'), wanted).length === 0) return null;
  const path = await findExcludeFile(checkout, environment);
  const lines = missingLines(path, wanted);
  return lines.length > 0 ? { path, lines } : null;
}

/** Appends rather than replaces, since the agents of all of a repository's worktrees share the file. */
export function applyExclusion({ path, lines }: Exclusion): boolean {
  const missing = missingLines(path, lines);
  if (missing.length === 0) return false;
  tolerate(['EEXIST'], () => fs.mkdirSync(dirname(path)));
  fs.appendFileSync(path, textToAppend(readExcludes(path), missing));
  return true;
}

/** The file's patterns start at the checkout's root; a spec's start at the workspace, `prefix` below it. */
function toExcludeLine(prefix: string, pattern: string): string {
  const local = pattern.replace(/^\.\//, '/');
  if (prefix === '') return local.replace(/^[#!]/, '\\$&');
  const anyDepth = local.slice(0, -1).includes('/') ? '' : '**/';
  return `/${prefix.replace(/[\\*?[]/g, '\\$&').replace(/[\r\n]/g, '?')}/${anyDepth}${local.replace(/^\//, '')}`;
}

function missingLines(path: string, lines: string[]): string[] {
  const bytes = readExcludes(path);
  return lines.filter((line) => !hasLine(bytes, line));
}

function readExcludes(path: string): Buffer {
  // In a linked worktree .git is a file.
  return tolerate(['ENOTDIR'], () => readRegularFile(path))?.bytes ?? Buffer.alloc(0);
}
