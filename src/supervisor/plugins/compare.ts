import { type Entry, type Found, hashFile, type Manifest, stampOf, toEntry, walkPlugin } from './manifest.js';

/** File times are coarse, so a file that changed this recently could change again under the same stamp. */
const SETTLED_AFTER_MS = 50;

export interface Difference {
  path: string;
  kind: 'missing' | 'changed' | 'added';
}

/** Hashes that are known to hold while a file keeps its stamp, by path. */
export type KnownHashes = Map<string, { stamp: string | undefined; sha256: string }>;

export function hashesAtInstall({ entries, stamps }: Manifest): KnownHashes {
  return new Map(
    entries.flatMap((entry, index) =>
      entry.type === 'file' ? [[entry.path, { stamp: stamps[index], sha256: entry.sha256 }] as const] : [],
    ),
  );
}

function isSame(a: Entry, b: Entry): boolean {
  if (a.type === 'file' && b.type === 'file')
    return a.sha256 === b.sha256 && a.size === b.size && a.executable === b.executable;
  return a.type === 'link' && b.type === 'link' ? a.target === b.target : a.type === b.type;
}

/** How a folder differs from its manifest. Reads only the files that `known` does not cover, and adds them. */
export function compareWithManifest(folder: string, { entries }: Manifest, known: KnownHashes): Difference[] {
  const hashOf = ({ path, stat }: Found, file: string): string => {
    const stamp = stampOf(stat);
    const earlier = known.get(path);
    if (earlier?.stamp === stamp) return earlier.sha256;
    const isSettled = Date.now() - stat.ctimeMs > SETTLED_AFTER_MS;
    const sha256 = hashFile(file);
    if (isSettled) known.set(path, { stamp, sha256 });
    return sha256;
  };
  const onDisk = new Map(walkPlugin(folder).map((found) => [found.path, found]));
  const differences: Difference[] = [];
  for (const entry of entries) {
    const found = onDisk.get(entry.path);
    onDisk.delete(entry.path);
    const actual = found && toEntry(folder, found, (file) => hashOf(found, file));
    if (!actual) differences.push({ path: entry.path, kind: 'missing' });
    else if (!isSame(entry, actual)) differences.push({ path: entry.path, kind: 'changed' });
  }
  for (const path of onDisk.keys()) differences.push({ path, kind: 'added' });
  return differences;
}

export function describeDifferences([first, ...others]: Difference[]): string | undefined {
  if (!first) return undefined;
  const verb = { missing: 'is missing', changed: 'was changed', added: 'was added' }[first.kind];
  return `${first.path} ${verb}${others.length > 0 ? ` (and ${others.length} more)` : ''}`;
}
