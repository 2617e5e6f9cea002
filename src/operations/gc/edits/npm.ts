import fs from 'node:fs';
import { dirname, join } from 'node:path';
import * as v from 'valibot';
import { ifPresent } from '../../../base/errors.js';
import { listFolder, textIfPresent } from '../../../base/files.js';
import { sha256 } from '../../../base/hash.js';
import { asShape, parseJsonObject } from '../../../base/json.js';
import { pacer } from '../../../base/pacer.js';
import { ancestors, isInside } from '../../../supervisor/render/paths.js';
import { type FileCheck, wasDownloaded } from './check.js';
import { readTarball } from './tarball.js';

const LAST_INSTALL = 'node_modules/.package-lock.json';
const RECORD = v.object({
  packages: v.record(
    v.string(),
    v.object({
      integrity: v.optional(v.string(), ''),
      resolved: v.optional(v.string(), ''),
      hasInstallScript: v.optional(v.boolean()),
      inBundle: v.optional(v.boolean()),
      link: v.optional(v.boolean()),
    }),
  ),
});

type Package = v.InferOutput<typeof RECORD>['packages'][string];

/** What npm noted of its last install in a project, by each package's folder. A damaged note names no package. */
function readInstalled(project: string, file = LAST_INSTALL): Map<string, Package> | undefined {
  const text = textIfPresent(join(project, file));
  if (text === undefined) return undefined;
  const entries = Object.entries(asShape(RECORD, parseJsonObject(text))?.packages ?? {});
  return new Map(
    entries
      .filter(([name, { link, inBundle }]) => /(^|\/)node_modules\//.test(name) && !link && !inBundle)
      .map(([name, one]) => [join(project, name), one]),
  );
}

/** The `node_modules` of a project's npm workspaces, whose only record lies in `artifact`. */
export function recordedIn(artifact: string): string[] {
  const project = dirname(artifact);
  const folders = [...(readInstalled(project)?.keys() ?? [])].filter((folder) => isInside(project, folder));
  const tops = folders.map((folder) => folder.slice(0, folder.indexOf('/node_modules/', project.length)));
  return [...new Set(tops)].filter((top) => top !== project).map((top) => `${top}/node_modules`);
}

/** Compares files with the tarballs in npm's cache. Undefined unless `file` covers this `node_modules`. */
export async function checkForNpm(
  artifact: string,
  findCache: () => Promise<string>,
  file = LAST_INSTALL,
): Promise<FileCheck | undefined> {
  const installed = [...ancestors(artifact)]
    .map((project) => readInstalled(project, file))
    .find(
      (record, height) =>
        record && (height === 0 || [...record.keys()].some((one) => isInside(artifact, one))),
    );
  if (!installed) return undefined;
  const cache = await findCache();
  const [paths, hashes, compared] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const pause = pacer();
  for (const [folder, { integrity, resolved }] of installed) {
    if (!isInside(artifact, folder)) continue;
    const tarball = readCached(cache, integrity) ?? readPackedFromGit(cache, resolved);
    if (!tarball) continue;
    compared.add(folder);
    for (const [name, bytes] of readTarball(tarball)) {
      paths.add(join(folder, name));
      hashes.add(sha256(bytes));
    }
    await pause();
  }
  return (name, bytes) => {
    // By bytes alone, since npm renames some files, and an install script may copy one from another package.
    if (wasDownloaded(bytes, 'sha256', (digest) => hashes.has(digest))) return 'tool';
    const path = join(artifact, name);
    const folder = [...ancestors(path)].find((one) => installed.has(one));
    if (folder === undefined) return 'foreign';
    if (!compared.has(folder)) return 'unproven';
    return installed.get(folder)?.hasInstallScript && !paths.has(path) ? 'tool' : 'foreign';
  };
}

/** npm packs a git dependency itself and may note no hash, but its cache's index names the tarball by the commit. */
function readPackedFromGit(cache: string, resolved: string): Buffer | undefined {
  if (!resolved.startsWith('git')) return undefined;
  const index = join(cache, 'index-v5', spread(sha256(`pacote:tarball:${resolved}`)));
  const entries = textIfPresent(index) ?? '';
  return readCached(cache, entries.split('\n').reverse().join('\n'));
}

const spread = (digest: string): string => digest.replace(/^(..)(..)/, '$1/$2/');

function readCached(cache: string, integrity: string): Buffer | undefined {
  for (const [, algorithm = '', digest = ''] of integrity.matchAll(/(sha\d+)-([\w+/=]+)/g)) {
    const name = spread(Buffer.from(digest, 'base64').toString('hex'));
    const tarball = ifPresent(() => fs.readFileSync(join(cache, 'content-v2', algorithm, name)));
    if (tarball) return tarball;
  }
  return undefined;
}

/**
 * For a `node_modules` that has no record of its install. Undefined unless it should have one: it holds packages,
 * and its project has a lock file of npm or pnpm.
 */
export async function checkForLostRecord(
  artifact: string,
  findCache: () => Promise<string>,
): Promise<FileCheck | undefined> {
  const entries = fs.readdirSync(artifact, { withFileTypes: true });
  if (entries.every((entry) => entry.isFile() || entry.name.startsWith('.'))) return undefined;
  const check =
    (await checkForNpm(artifact, findCache, 'npm-shrinkwrap.json')) ??
    (await checkForNpm(artifact, findCache, 'package-lock.json'));
  if (!check && !listFolder(dirname(artifact)).includes('pnpm-lock.yaml')) return undefined;
  // The lock file may have changed since the install, so a file that differs need not be an edit.
  return (name, path) => (check?.(name, path) === 'tool' ? 'tool' : 'unproven');
}
