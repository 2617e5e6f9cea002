import fs from 'node:fs';
import { join } from 'node:path';
import { errnoOf, errorOf, ifPresent } from '../../base/errors.js';
import { type SpecIssue, toSpecIssue } from '../../catalog/issue.js';
import { FILE_START, warningAt } from '../../spec/diagnostics.js';
import { findRepository, runGit } from '../../supervisor/render/git.js';
import { asRefusal, Refusal } from '../../supervisor/render/refusal.js';

/** A warning for each spec below the folder that a sparse checkout leaves out. */
export async function leftOutSpecs(folder: string): Promise<SpecIssue[]> {
  const checkout = findRepository(join(folder, '.git'));
  if (checkout === undefined) return [];
  // In a linked worktree `.git` is a file, and only git can tell.
  const missing = errorOf(() => fs.statSync(join(checkout, '.git/info/sparse-checkout')));
  if (errnoOf(missing) === 'ENOENT') return [];

  const warn = (path: string, message: string): SpecIssue =>
    toSpecIssue(path, null, warningAt(FILE_START, message, 'unreadable'));
  const listed = await runGit(folder, ['ls-files', '-t', '-z'], new Map()).catch(asRefusal);
  if (listed instanceof Refusal) return [warn(folder, `This may be a sparse checkout: ${listed.message}`)];
  return listed
    .split('\0')
    .flatMap((entry) => /^S (.*\.kdl)$/s.exec(entry)?.[1] ?? [])
    .map((path) => join(folder, path))
    .filter((path) => !ifPresent(() => fs.lstatSync(path)))
    .map((path) => warn(path, 'A sparse checkout leaves this file out; run git sparse-checkout disable.'));
}
