import fs from 'node:fs';
import { join, relative } from 'node:path';
import { tolerate } from '../../base/errors.js';
import type { SpecFile } from '../../catalog/declarations.js';
import { type SpecIssue, toSpecIssue } from '../../catalog/issue.js';
import { RESERVED_FOLDERS, walkCatalog } from '../../catalog/walk.js';
import { SPEC_FILE_NAME } from '../../spec/defaults.js';
import { FILE_START, warningAt } from '../../spec/diagnostics.js';
import { isInside } from '../../supervisor/render/paths.js';

/** A warning for each thing that a catalog passes over in silence, but that may be meant to declare an agent. */
export function passedOver(root: string, searched: string[], files: SpecFile[]): SpecIssue[] {
  const warning = (path: string, message: string): SpecIssue =>
    toSpecIssue(path, null, warningAt(FILE_START, message, 'parse-error'));
  return [
    ...files
      .filter(({ nodes, issues }) => nodes.length + issues.length === 0)
      .map(({ path }) => warning(path, 'This file declares no agent; fix it, or move it out of the folder.')),
    ...searched
      .flatMap((folder) => linksNotFollowed(root, folder))
      .filter((path) => leadsToSpecs(root, path))
      .map((path) =>
        warning(
          path,
          'This links to a folder of specs, which is followed only under agents/; move it there.',
        ),
      ),
  ];
}

/** A warning for each link that leads nowhere, and may stand for a folder of agents. */
export function danglingLinks(root: string, searched: string[]): SpecIssue[] {
  const message = 'This link leads nowhere, so what it holds is unknown; mend or remove it.';
  return searched
    .flatMap((folder) => linksNotFollowed(root, folder))
    .filter((path) => targetOf(path) === undefined)
    .map((path) => toSpecIssue(path, null, warningAt(FILE_START, message, 'unreadable')));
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
