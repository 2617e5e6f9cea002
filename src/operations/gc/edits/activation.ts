import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { ifPresent } from '../../../base/errors.js';
import { listFolder } from '../../../base/files.js';
import type { Origin } from './check.js';

/** Says who wrote a script such as `bin/activate`, which is in no record. `mark` is its environment's `pyvenv.cfg`. */
export function originOfActivation(mark: string, script: Buffer): Origin {
  const [settings, madeAt] = [fs.readFileSync(mark, 'utf8'), fs.statSync(mark).mtimeMs];
  // These carry their templates inside them. They write the mark last, so a newer script was written by another.
  if (/^(uv|virtualenv) =/m.test(settings))
    return fs.lstatSync(script).mtimeMs > madeAt ? 'unproven' : 'tool';
  const folder = templateFolder(dirname(mark), settings);
  if (folder === undefined) return 'unproven';
  const template = ['common', 'posix']
    .map((kind) => join(folder, kind, basename(script.toString())))
    .find(isPresent);
  if (template === undefined) return 'foreign';
  const fixedParts = fs
    .readFileSync(template, 'latin1')
    .split(/__VENV_\w+?__/)
    .map((part) => part.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&'));
  if (new RegExp(`^${fixedParts.join('.*')}$`).test(fs.readFileSync(script, 'latin1'))) return 'tool';
  // Python may have been upgraded since.
  return fs.statSync(template).ctimeMs > madeAt ? 'unproven' : 'foreign';
}

const isPresent = (path: string): boolean => ifPresent(() => fs.statSync(path)) !== undefined;

/** Where the `venv` module of an environment's Python keeps the scripts that it fills in. */
function templateFolder(environment: string, settings: string): string | undefined {
  const python = ifPresent(() => fs.realpathSync(join(environment, 'bin/python')));
  const homes = [python && dirname(python), /^home = (.*)$/m.exec(settings)?.[1]];
  const releases = listFolder(join(environment, 'lib'));
  return homes
    .flatMap((home) => (home ? [join(home, '../lib'), join(home, '../lib64')] : []))
    .flatMap((lib) => releases.map((release) => join(lib, release, 'venv/scripts')))
    .find(isPresent);
}
