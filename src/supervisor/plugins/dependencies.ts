import fs from 'node:fs';
import { tolerate } from '../../base/errors.js';
import { parseJsonObject } from '../../base/json.js';
import type { PluginFault } from '../../runtime/observe/hold.js';

/** In the order in which npm prefers them. */
export const LOCK_FILES = ['npm-shrinkwrap.json', 'package-lock.json'] as const;
/** The marks of a locked package that a correct install may leave out. */
const OMITTABLE = ['dev', 'optional', 'devOptional', 'peer', 'extraneous'];

type PackageFacts = Omit<PluginFault, 'name' | 'generation' | 'fix'>;

export const NO_PACKAGE: PackageFacts = {
  package: null,
  lockedVersion: null,
  installedVersion: null,
  lockState: null,
  installedState: null,
};

export interface Flaw {
  code: 'torn' | 'not-installed';
  cause: string;
  facts?: PackageFacts;
}

type JsonObject = Record<string, unknown>;

function readObject(path: string): JsonObject | 'missing' | 'damaged' {
  const isFile = tolerate(['ENOENT', 'ENOTDIR'], () => fs.statSync(path).isFile());
  if (isFile === undefined) return 'missing';
  return (isFile && parseJsonObject(fs.readFileSync(path, 'utf8').replace(/^\ufeff/, ''))) || 'damaged';
}

function member(value: unknown, ...keys: string[]): unknown {
  return keys.reduce(
    (object, key) =>
      typeof object === 'object' && object !== null && Object.hasOwn(object, key)
        ? (object as JsonObject)[key]
        : undefined,
    value,
  );
}

/** Each declared dependency, and whether it may be absent. Those for development are not needed to run. */
function declaredIn(manifest: JsonObject): Map<string, boolean> {
  const names = (field: string): string[] => Object.keys(manifest[field] ?? {});
  const isOptionalPeer = (name: string): boolean =>
    member(manifest, 'peerDependenciesMeta', name, 'optional') === true;
  return new Map([
    ...names('peerDependencies').map((name) => [name, isOptionalPeer(name)] as const),
    ...names('dependencies').map((name) => [name, false] as const),
    ...names('optionalDependencies').map((name) => [name, true] as const),
  ]);
}

interface Locked {
  version: string | null;
  mayBeAbsent: boolean;
}

/** Every package of a lock, by its folder. The first lock format nests them; later ones list them. */
function packagesIn(lock: unknown, parent = ''): [string, Locked][] {
  const listed = member(lock, 'packages');
  if (listed !== undefined)
    return Object.entries(listed ?? {}).map(([path, entry]: [string, unknown]) => {
      const linked = member(entry, 'link') === true && member(listed, String(member(entry, 'resolved')));
      return [path, toLocked(linked || entry)];
    });
  return Object.entries(member(lock, 'dependencies') ?? {}).flatMap(([name, entry]: [string, unknown]) => {
    const path = `${parent}node_modules/${name}`;
    return [[path, toLocked(entry)] as [string, Locked], ...packagesIn(entry, `${path}/`)];
  });
}

function toLocked(entry: unknown): Locked {
  const written = member(entry, 'version');
  // The first lock format writes an alias as npm:name@1.0.0, and a path or URL in place of a version.
  const version = typeof written === 'string' ? /^(?:npm:.+@)?(\d[^:/]*)$/.exec(written)?.[1] : undefined;
  return { version: version ?? null, mayBeAbsent: OMITTABLE.some((mark) => member(entry, mark) === true) };
}

/** npm drops a leading v and the build number from some of the versions that it locks. */
function plainVersion(version: string | null): string | undefined {
  return version?.replace(/^[\s=v]+|\+.*$/g, '');
}

function isPackageFolder(path: string): boolean {
  return /(^|\/)node_modules\//.test(path) && !path.split('/').includes('..');
}

/** Checks a plugin's node_modules against its package.json and its lock file. Never looks above `folder`. */
export function checkDependencies(folder: string): Flaw | undefined {
  const manifest = readObject(`${folder}/package.json`);
  if (manifest === 'damaged') return { code: 'torn', cause: 'package.json is not valid JSON' };
  const locks = LOCK_FILES.map((file) => ({ file, content: readObject(`${folder}/${file}`) }));
  const lock = locks.find(({ content }) => content !== 'missing');
  if (lock?.content === 'damaged') {
    const facts: PackageFacts = { ...NO_PACKAGE, lockState: 'damaged' };
    return { code: 'torn', cause: `${lock.file} is not valid JSON`, facts };
  }
  const names = [...declaredIn(manifest === 'missing' ? {} : manifest)];
  const declared = new Map(names.map(([name, isOptional]) => [`node_modules/${name}`, isOptional]));
  const locked = new Map(packagesIn(lock?.content));

  let torn: Flaw | undefined;
  for (const path of [...new Set([...declared.keys(), ...locked.keys()])].filter(isPackageFolder)) {
    const entry = locked.get(path);
    const installed = readObject(`${folder}/${path}/package.json`);
    const version = member(installed, 'version');
    const name = path.replace(/^.*node_modules\//, '');
    const facts: PackageFacts = {
      package: name,
      lockedVersion: entry?.version ?? null,
      installedVersion: typeof version === 'string' ? version : null,
      lockState: entry ? 'locked' : lock ? 'not-locked' : 'no-lock',
      installedState: typeof installed === 'string' ? installed : 'installed',
    };
    const label = path === `node_modules/${name}` ? name : path;
    let cause: string | undefined;
    if (installed === 'missing') {
      if (declared.get(path) ?? entry?.mayBeAbsent) continue;
      if (declared.has(path))
        return { code: 'not-installed', cause: `its dependency ${name} is not in node_modules`, facts };
      cause = `${label} is in ${lock?.file}, but not in node_modules`;
    } else if (installed === 'damaged') cause = `the package.json of ${label} is not valid JSON`;
    // Installed but not locked is the normal shape of a peer dependency.
    else if (entry?.version && plainVersion(entry.version) !== plainVersion(facts.installedVersion))
      cause = `${label} is at ${facts.installedVersion ?? 'no version'}, but ${lock?.file} says ${entry.version}`;
    if (cause !== undefined) torn ??= { code: 'torn', cause, facts };
  }
  return torn;
}
