import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { ifPresent } from '../../../base/errors.js';
import { listFolder, listIfFolder, lstatIfPresent, textIfPresent } from '../../../base/files.js';
import { digestOf, type FileCheck, type Origin } from './check.js';

export const ENVIRONMENT_MARK = 'pyvenv.cfg';

/** What is made with the environment, and so is in no package's record. */
const OWN_FILE =
  /^(pyvenv\.cfg|\.gitignore|\.lock|CACHEDIR\.TAG|bin\/(python|pypy)[\d.]*[dmt]?)$|\/_virtualenv\.(py|pth)$/;
const ACTIVATION = /^bin\/((de)?activate|pydoc)(\.\w+|_this\.py)?$/i;
const RECORD_LINE = /^("?)(.*)\1,(?:(sha\d+)=([\w-]+)=*)?,\d*\r?$/gm;

/** Compares files with the hashes in each package's `RECORD`. Undefined unless this is a Python environment. */
export function checkForPython(artifact: string): FileCheck | undefined {
  if (!lstatIfPresent(join(artifact, ENVIRONMENT_MARK))) return undefined;
  const recorded = new Map<string, { algorithm: string | undefined; digest: string | undefined }[]>();
  for (const python of listFolder(join(artifact, 'lib'))) {
    const packages = join(artifact, 'lib', python, 'site-packages');
    const names = listIfFolder(packages);
    for (const info of names.filter((name) => name.endsWith('.dist-info'))) {
      const record = textIfPresent(join(packages, info, 'RECORD')) ?? '';
      for (const [, , name = '', algorithm, digest] of record.matchAll(RECORD_LINE)) {
        // Two packages may install the same file.
        const path = join(packages, name).replace(`${artifact}/lib64/`, `${artifact}/lib/`);
        recorded.set(path, [...(recorded.get(path) ?? []), { algorithm, digest }]);
      }
    }
  }
  return (name, path) => {
    const isRecorded = recorded
      .get(join(artifact, name))
      ?.some(({ algorithm, digest }) => !algorithm || digestOf(path, algorithm, 'base64url') === digest);
    if (isRecorded || OWN_FILE.test(name)) return 'tool';
    return ACTIVATION.test(name) ? originOfActivation(join(artifact, ENVIRONMENT_MARK), path) : 'foreign';
  };
}

/** Says who wrote a script such as `bin/activate`, which is in no record. `mark` is its environment's `pyvenv.cfg`. */
function originOfActivation(mark: string, script: Buffer): Origin {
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
