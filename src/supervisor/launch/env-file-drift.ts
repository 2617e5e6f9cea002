import { createHmac, randomBytes } from 'node:crypto';
import type { EnvFileSeal } from '../../runtime/record.js';
import { type EnvFile, readEnvFile } from './env-file.js';

/** What a record keeps of an env file. The salt is new at each launch, so no two digests can be compared or looked up. */
export function sealEnvFile(file: EnvFile): EnvFileSeal {
  const salt = randomBytes(16).toString('hex');
  return { path: file.path, salt, digest: digestOf(file, salt) };
}

/** Of the values before expansion, so that every reader gets the same one. Order counts only if one names another. */
function digestOf({ assignments }: EnvFile, salt: string): string {
  const lines = assignments.map(
    ({ name, parts }) =>
      [name, parts.every((part) => typeof part === 'string') ? parts.join('') : parts] as const,
  );
  const meaning = lines.every(([, value]) => typeof value === 'string')
    ? [...new Map(lines)].sort(([a], [b]) => (a < b ? -1 : 1))
    : lines;
  return createHmac('sha256', salt).update(JSON.stringify(meaning)).digest('hex');
}

export function describeEnvFileDrift(seals: EnvFileSeal[]): string | null {
  for (const { path, salt, digest } of seals) {
    const read = readEnvFile(path);
    if ('problem' in read) return `its env file ${read.problem}`;
    if (digestOf(read, salt) !== digest) return `its env file ${path} has changed since it was launched`;
  }
  return null;
}
