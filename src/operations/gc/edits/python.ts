import { join } from 'node:path';
import { listFolder, listIfFolder, lstatIfPresent, textIfPresent } from '../../../base/files.js';
import { originOfActivation } from './activation.js';
import { digestOf, type FileCheck } from './check.js';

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
