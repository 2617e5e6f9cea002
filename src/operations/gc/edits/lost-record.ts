import fs from 'node:fs';
import { dirname } from 'node:path';
import { listFolder } from '../../../base/files.js';
import type { FileCheck } from './check.js';
import { checkForNpm } from './npm.js';

/**
 * For a `node_modules` that has no record of its install. Undefined unless it should have one: it holds packages,
 * and its project has a lock file of npm or pnpm.
 */
export async function checkForLostRecord(
  artifact: string,
  findCache: () => Promise<string>,
): Promise<FileCheck | undefined> {
  const entries = fs.readdirSync(artifact, { withFileTypes: true });
  if (entries.every((entry) => entry.isFile() || entry.name.startsWith('.'))) return undefined;
  const check =
    (await checkForNpm(artifact, findCache, 'npm-shrinkwrap.json')) ??
    (await checkForNpm(artifact, findCache, 'package-lock.json'));
  if (!check && !listFolder(dirname(artifact)).includes('pnpm-lock.yaml')) return undefined;
  // The lock file may have changed since the install, so a file that differs need not be an edit.
  return (name, path) => (check?.(name, path) === 'tool' ? 'tool' : 'unproven');
}
