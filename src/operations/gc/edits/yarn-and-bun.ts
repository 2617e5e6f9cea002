import fs from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import * as v from 'valibot';
import { tolerate } from '../../../base/errors.js';
import { listFolder, lstatIfPresent } from '../../../base/files.js';
import { sha256 } from '../../../base/hash.js';
import { asShape, parseJsonObject } from '../../../base/json.js';
import { ancestors } from '../../../supervisor/render/paths.js';
import { bytesOf, filesBelow, readable } from '../git/index-entries.js';
import { digestOf, type FileCheck, PACKAGE_FOLDER, wasDownloaded } from './check.js';
import { readZip } from './zip.js';

/* Their caches name a download for its package, so a file is compared with the downloads of that name. */

const PACKAGE = v.object({
  name: v.string(),
  version: v.optional(v.string(), ''),
  scripts: v.optional(v.record(v.string(), v.unknown()), {}),
});
const INSTALL_SCRIPTS = ['preinstall', 'install', 'postinstall'];

type File = [name: string, digest: string];
/** The files of a package's downloads, by their paths below its folder. */
type Downloads = (name: string, version: string) => File[];

/** Undefined unless its project has a lock file of Yarn or Bun. */
export function checkForYarnOrBun(artifact: string): FileCheck | undefined {
  const downloads = findDownloads(artifact);
  if (!downloads) return undefined;
  const hashes = new Set<string>();
  // All are read first, since an install script may copy a file from another package.
  const packages = new Map(
    filesBelow(artifact, '.').flatMap((file) => {
      const path = readable(file).slice(2);
      const folder = PACKAGE_FOLDER.exec(path)?.[0];
      if (path !== `${folder}package.json`) return [];
      const found = asShape(PACKAGE, parseJsonObject(fs.readFileSync(bytesOf(artifact, file), 'utf8')));
      const files = found ? downloads(found.name, found.version) : [];
      for (const [, digest] of files) hashes.add(digest);
      const names = new Set(files.map(([name]) => folder + name));
      const builds =
        names.has(`${folder}binding.gyp`) || INSTALL_SCRIPTS.some((name) => found?.scripts[name]);
      return [[folder, { names, builds }] as const];
    }),
  );
  return (name, path) => {
    if (wasDownloaded(path, 'sha256', (digest) => hashes.has(digest))) return 'tool';
    const folder = PACKAGE_FOLDER.exec(name)?.[0];
    if (folder === undefined) return 'foreign';
    const known = packages.get(folder);
    if (!known?.names.size) return 'unproven';
    return known.builds && !known.names.has(name) ? 'tool' : 'foreign';
  };
}

/** A workspace's packages are installed from a folder above, within the same checkout. */
function findDownloads(artifact: string): Downloads | undefined {
  for (const project of ancestors(artifact)) {
    const has = (name: string): boolean => lstatIfPresent(join(project, name)) !== undefined;
    const caches = [
      ...(has('yarn.lock') ? [inYarnArchives(project), inYarn1Cache()] : []),
      ...(has('bun.lock') || has('bun.lockb') ? [inBunCache()] : []),
    ];
    if (caches.length > 0) return (name, version) => caches.flatMap((cache) => cache(name, version));
    if (has('.git')) break;
  }
  return undefined;
}

const { env } = process;

function inYarnArchives(project: string): Downloads {
  const data = env.XDG_DATA_HOME ? join(env.XDG_DATA_HOME, 'yarn') : join(homedir(), '.yarn');
  const shared = join(env.YARN_GLOBAL_FOLDER || join(data, 'berry'), 'cache');
  const find = entriesOf([env.YARN_CACHE_FOLDER, join(project, '.yarn/cache'), shared]);
  return (name, version) =>
    [`npm-${version}`, 'patch', 'file', 'https']
      .flatMap((source) => find(`${name.replace('/', '-')}-${source}-`))
      .filter((path) => path.endsWith('.zip'))
      .flatMap((path) => [...readZip(fs.readFileSync(path))])
      .map(([entry, bytes]) => [entry.slice(`node_modules/${name}/`.length), sha256(bytes)]);
}

function inYarn1Cache(): Downloads {
  const usual = join(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'yarn');
  const ofRoot = process.getuid?.() === 0 ? '/usr/local/share/.cache/yarn' : undefined;
  const find = entriesOf(
    [env.YARN_CACHE_FOLDER, usual, ofRoot].map((folder) => folder && join(folder, 'v6')),
  );
  return (name, version) =>
    find(`npm-${name.replace('/', '-')}-${version}-`).flatMap((path) =>
      filesOf(join(path, 'node_modules', name)),
    );
}

function inBunCache(): Downloads {
  const homes = [env.BUN_INSTALL, join(env.XDG_CACHE_HOME || homedir(), '.bun'), join(homedir(), '.bun')];
  const caches = [env.BUN_INSTALL_CACHE_DIR, ...homes.map((home) => home && join(home, 'install/cache'))];
  const find = entriesOf(caches);
  return (name, version) => {
    const [scope, base = name] = name.startsWith('@') ? name.split('/') : [];
    const findInScope = scope ? entriesOf(caches.map((cache) => cache && join(cache, scope))) : find;
    // It puts a hash in place of a version's suffix, such as "-beta".
    const release = /^[\d.]+[-+]?/.exec(version)?.[0] ?? version;
    return findInScope(`${base}@${release}${/[-+]$/.test(release) ? '' : '@'}`).flatMap(filesOf);
  };
}

/** Finds the entries of these folders by the start of their names. */
function entriesOf(folders: (string | undefined)[]): (start: string) => string[] {
  const entries = [...new Set(folders)].flatMap((folder) =>
    folder ? listFolder(folder).map((name) => ({ folder, name })) : [],
  );
  return (start) => entries.flatMap(({ folder, name }) => (name.startsWith(start) ? join(folder, name) : []));
}

function filesOf(folder: string): File[] {
  const files = tolerate(['ENOENT', 'ENOTDIR'], () => filesBelow(folder, '.')) ?? [];
  return files.map((file) => [readable(file).slice(2), digestOf(bytesOf(folder, file), 'sha256')]);
}
