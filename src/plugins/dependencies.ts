import fs from 'node:fs';
import { tolerate } from '../base/errors.js';
import { parseJsonObject } from '../base/json.js';

/** In the order in which npm prefers them. */
const LOCK_FILES = ['npm-shrinkwrap.json', 'package-lock.json'];

export interface Flaw {
  code: 'torn' | 'not-installed';
  cause: string;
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

function lockedVersion(lock: unknown, name: string): string | undefined {
  const entry = member(lock, 'packages', `node_modules/${name}`) ?? member(lock, 'dependencies', name);
  const linked =
    member(entry, 'link') === true && member(lock, 'packages', String(member(entry, 'resolved')));
  const version = member(linked || entry, 'version');
  // The first lock format writes an alias as npm:name@1.0.0, and a path or URL in place of a version.
  return typeof version === 'string' ? /^(?:npm:.+@)?(\d[^:/]*)$/.exec(version)?.[1] : undefined;
}

/** Checks the npm dependencies of a plugin against its lock file. Never looks above `folder`. */
export function checkDependencies(folder: string): Flaw | undefined {
  const manifest = readObject(`${folder}/package.json`);
  if (manifest === 'missing') return undefined;
  if (manifest === 'damaged') return { code: 'torn', cause: 'package.json is not valid JSON' };
  const declared = declaredIn(manifest);
  if (declared.size === 0) return undefined;
  const locks = LOCK_FILES.map((file) => ({ file, content: readObject(`${folder}/${file}`) }));
  const lock = locks.find(({ content }) => content !== 'missing');
  if (lock?.content === 'damaged') return { code: 'torn', cause: `${lock.file} is not valid JSON` };

  let torn: Flaw | undefined;
  for (const [name, isOptional] of declared) {
    const installed = readObject(`${folder}/node_modules/${name}/package.json`);
    if (installed === 'missing' && isOptional) continue;
    if (installed === 'missing')
      return { code: 'not-installed', cause: `its dependency ${name} is not in node_modules` };
    const locked = lockedVersion(lock?.content, name);
    // Installed but not locked is the normal shape of a peer dependency.
    if (installed === 'damaged')
      torn ??= { code: 'torn', cause: `the package.json of ${name} is not valid JSON` };
    else if (locked !== undefined && locked !== installed.version)
      torn ??= {
        code: 'torn',
        cause: `${name} is at ${String(installed.version)}, but ${lock?.file} says ${locked}`,
      };
  }
  return torn;
}
