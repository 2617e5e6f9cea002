import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const DIST = join(ROOT, 'dist');
export const TYPES = join(DIST, 'types');

const MARK = join(DIST, 'inputs.sha256');
const INPUTS = [
  'src',
  'profiles',
  'scripts/build',
  'scripts/build.js',
  'package.json',
  'package-lock.json',
  'tsconfig.json',
];

/** A hash of the files at or below the given paths. */
export function digestOf(paths) {
  const hash = createHash('sha256');
  const add = (path) => {
    const absolute = join(ROOT, path);
    if (!fs.statSync(absolute).isDirectory()) hash.update(`${path}\0`).update(fs.readFileSync(absolute));
    else for (const name of fs.readdirSync(absolute).sort()) add(join(path, name));
  };
  paths.forEach(add);
  return hash.digest('hex');
}

export function markBuilt() {
  fs.writeFileSync(MARK, digestOf(INPUTS));
}

export function isBuilt() {
  return fs.existsSync(MARK) && fs.readFileSync(MARK, 'utf8') === digestOf(INPUTS);
}
