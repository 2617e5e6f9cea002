import { createHmac, randomBytes } from 'node:crypto';
import type { EnvFileSeal } from '../backends/record.js';
import type { Pairs } from '../spec/types.js';
import { readEnvFile } from './env-file.js';
import type { EnvFile } from './env-files.js';

/** What a record keeps of an env file. The salt is new at each launch, so no two digests can be compared or looked up. */
export function sealEnvFile({ path, variables }: EnvFile): EnvFileSeal {
  const salt = randomBytes(16).toString('hex');
  return { path, salt, digest: digestOf(variables, salt) };
}

function digestOf(variables: Pairs, salt: string): string {
  const sorted = variables.toSorted(([a], [b]) => (a < b ? -1 : 1));
  return createHmac('sha256', salt).update(JSON.stringify(sorted)).digest('hex');
}

export function describeEnvFileDrift(seals: EnvFileSeal[]): string | null {
  for (const { path, salt, digest } of seals) {
    const read = readEnvFile(path);
    if ('problem' in read) return `its env file ${read.problem}`;
    if (digestOf(read.variables, salt) !== digest)
      return `its env file ${path} has changed since it was launched`;
  }
  return null;
}
