import fs from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { errnoOf, errorOf, ifPresent, tolerate } from '../../base/errors.js';
import { lstatIfPresent, textIfPresent } from '../../base/files.js';
import type { SpecFile } from '../../catalog/declarations.js';
import { type SpecIssue, toSpecIssue } from '../../catalog/issue.js';
import { RESERVED_FOLDERS, walkCatalog } from '../../catalog/walk.js';
import { SPEC_FILE_NAME } from '../../spec/defaults.js';
import { FILE_START, warningAt } from '../../spec/diagnostics.js';
import { findRepository, findTracked, runGit } from '../../supervisor/render/git.js';
import { ancestors, isInside } from '../../supervisor/render/paths.js';
import { asRefusal, Refusal } from '../../supervisor/render/refusal.js';

/* Where a folder may hold an agent that discovery does not find. */

const unread = (path: string, message: string): SpecIssue =>
  toSpecIssue(path, null, warningAt(FILE_START, message, 'parse-error'));
const unseen = (path: string, message: string): SpecIssue =>
  toSpecIssue(path, null, warningAt(FILE_START, message, 'unreadable'));

/** A warning for each thing that a catalog passes over in silence, but that may be meant to declare an agent. */
export function passedOver(root: string, searched: string[], files: SpecFile[]): SpecIssue[] {
  return [
    ...files
      .filter(({ nodes, issues }) => nodes.length + issues.length === 0)
      .map(({ path, profile }) =>
        unread(
          path,
          profile
            ? 'apply copies no profile; move this one to profiles/ of the catalog.'
            : 'This file declares no agent; fix it, or move it out of the folder.',
        ),
      ),
    ...searched
      .flatMap((folder) => linksNotFollowed(root, folder))
      .filter((path) => leadsToSpecs(root, path))
      .map((path) =>
        unread(path, 'This links to a folder of specs, which is followed only under agents/; move it there.'),
      ),
  ];
}

/** A warning for each link that leads nowhere, and may stand for a folder of agents. */
export function danglingLinks(root: string, searched: string[]): SpecIssue[] {
  const message = 'This link leads nowhere, so what it holds is unknown; mend or remove it.';
  return searched
    .flatMap((folder) => linksNotFollowed(root, folder))
    .filter((path) => targetOf(path) === undefined)
    .map((path) => unseen(path, message));
}

function linksNotFollowed(root: string, folder: string): string[] {
  // Tools such as direnv keep links to copies of the project in hidden folders.
  const isExempt = (path: string): boolean =>
    /^(agents|_templates)(\/|$)|(^|\/)\./.test(relative(root, path));
  if (isExempt(folder)) return [];
  const entries = fs.readdirSync(folder, { withFileTypes: true });
  if (folder !== root && entries.some(({ name }) => name === SPEC_FILE_NAME || name === '.git')) return [];
  return entries.flatMap((entry) => {
    const path = join(folder, entry.name);
    return !entry.isSymbolicLink() || RESERVED_FOLDERS.has(entry.name) || isExempt(path) ? [] : path;
  });
}

function leadsToSpecs(root: string, link: string): boolean {
  const target = targetOf(link);
  if (target === undefined || isInside(root, target) || !fs.statSync(target).isDirectory()) return false;
  return walkCatalog(target).files.length > 0;
}

function targetOf(link: string): string | undefined {
  return tolerate(['ENOENT', 'ENOTDIR', 'ELOOP'], () => fs.realpathSync.native(link));
}

/** A warning for each of `folders` that looks empty only because git has not filled it. */
export async function missingSubmodules(folders: string[]): Promise<SpecIssue[]> {
  const found: SpecIssue[] = [];
  for (const folder of folders) {
    if (ifPresent(() => fs.readdirSync(folder))?.length !== 0) continue;
    const answer = await isSubmodule(fs.realpathSync.native(folder)).catch(asRefusal);
    if (answer === false) continue;
    const message =
      answer instanceof Refusal
        ? `This folder is empty, and may be a submodule that is not checked out: ${answer.message}`
        : 'This submodule is not checked out, so what it holds is unknown; run git submodule update --init --recursive.';
    found.push(unseen(folder, message));
  }
  return found;
}

/** An exported tree has only `.gitmodules` to tell, and a checkout that was added by `git add` only the index. */
async function isSubmodule(folder: string): Promise<boolean> {
  for (const above of ancestors(folder)) {
    const text = textIfPresent(join(above, '.gitmodules')) ?? '';
    for (const [, path = ''] of text.matchAll(/^\s*path\s*=\s*"?(.*?)"?\s*$/gm))
      if (resolve(above, path) === folder) return true;
  }
  const checkout = findRepository(folder);
  return checkout !== undefined && (await findTracked(checkout, [folder], new Map())).length > 0;
}

/** A warning for each spec below the folder that a sparse checkout leaves out. */
export async function leftOutSpecs(folder: string): Promise<SpecIssue[]> {
  const checkout = findRepository(join(folder, '.git'));
  if (checkout === undefined) return [];
  // In a linked worktree `.git` is a file, and only git can tell.
  const missing = errorOf(() => fs.statSync(join(checkout, '.git/info/sparse-checkout')));
  if (errnoOf(missing) === 'ENOENT') return [];

  const listed = await runGit(folder, ['ls-files', '-t', '-z'], new Map()).catch(asRefusal);
  if (listed instanceof Refusal) return [unseen(folder, `This may be a sparse checkout: ${listed.message}`)];
  return listed
    .split('\0')
    .flatMap((entry) => /^S (.*\.kdl)$/s.exec(entry)?.[1] ?? [])
    .map((path) => join(folder, path))
    .filter((path) => !lstatIfPresent(path))
    .map((path) => unseen(path, 'A sparse checkout leaves this file out; run git sparse-checkout disable.'));
}
