import fs from 'node:fs';
import { join, relative } from 'node:path';
import { tolerate } from '../../base/errors.js';
import type { SpecFile } from '../../catalog/declarations.js';
import { type SpecIssue, toSpecIssue } from '../../catalog/issue.js';
import { RESERVED_FOLDERS, walkCatalog } from '../../catalog/walk.js';
import { SPEC_FILE_NAME } from '../../spec/defaults.js';
import { FILE_START, warningAt } from '../../spec/diagnostics.js';
import { isInside } from '../../workspace/paths.js';

/** A warning for each thing that a catalog passes over in silence, but that may be meant to declare an agent. */
export function passedOver(root: string, searched: string[], files: SpecFile[]): SpecIssue[] {
  const warning = (path: string, message: string): SpecIssue =>
    toSpecIssue(path, null, warningAt(FILE_START, message, 'parse-error'));
  return [
    ...files
      .filter(({ nodes, issues }) => nodes.length + issues.length === 0)
      .map(({ path }) => warning(path, 'This file declares no agent; fix it, or move it out of the folder.')),
    ...searched
      .flatMap((folder) => linksToSpecs(root, folder))
      .map((path) =>
        warning(
          path,
          'This links to a folder of specs, which is followed only under agents/; move it there.',
        ),
      ),
  ];
}

function linksToSpecs(root: string, folder: string): string[] {
  // Tools such as direnv keep links to copies of the project in hidden folders.
  const isExempt = (path: string): boolean =>
    /^(agents|_templates)(\/|$)|(^|\/)\./.test(relative(root, path));
  if (isExempt(folder)) return [];
  const entries = fs.readdirSync(folder, { withFileTypes: true });
  if (folder !== root && entries.some(({ name }) => name === SPEC_FILE_NAME || name === '.git')) return [];
  return entries.flatMap((entry) => {
    const path = join(folder, entry.name);
    if (!entry.isSymbolicLink() || RESERVED_FOLDERS.has(entry.name) || isExempt(path)) return [];
    const target = tolerate(['ENOENT', 'ENOTDIR', 'ELOOP'], () => fs.realpathSync.native(path));
    if (target === undefined || isInside(root, target) || !fs.statSync(target).isDirectory()) return [];
    return walkCatalog(target).files.length > 0 ? path : [];
  });
}
