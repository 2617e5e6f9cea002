import { execFileSync } from 'node:child_process';
import { cachedFolder, npm } from '../support/downloads.js';
import { REPOSITORY } from '../support/sandbox.js';

/** The commit of every release. */
export const RELEASES = ['9243913', '4ce1cd2'];

/** Builds a release from git history, with its own lock file, and gives its `dist`. */
export function buildRelease(commit) {
  const folder = cachedFolder(`release-${commit}-node-${process.version}`, (cwd) => {
    const archive = `${cwd}/source.tar`;
    execFileSync('git', ['archive', '--output', archive, commit], { cwd: REPOSITORY });
    execFileSync('tar', ['-xf', archive], { cwd });
    npm(cwd, 'ci', '--include=dev');
  });
  return `${folder}/dist`;
}
