import fs from 'node:fs';
import { tolerate } from '../../base/errors.js';
import { listFolder, lstatIfPresent } from '../../base/files.js';
import { shellCommand } from '../../base/text.js';
import type { Site } from '../../catalog/paths.js';
import { commandFor } from '../../catalog/site.js';
import { LOCK_FILES } from './dependencies.js';
import { readMetadata } from './generations.js';
import { currentLink, generationPath, isGenerationId, pluginFolder } from './layout.js';
import { readManifest } from './manifest.js';

/* The shell commands that make a plugin whole again. */

const UNKNOWN_SOURCE = 'DIR';
/** npm believes this file rather than the packages, so it would miss one that was changed in place. */
const NPM_INVENTORY = 'node_modules/.package-lock.json';

function sourceOf(site: Site, name: string, generation: string): string {
  return readMetadata(site.catalog, name).get(generation)?.source ?? UNKNOWN_SOURCE;
}

export function installCommand(site: Site, name: string, generation: string): string {
  return commandFor(site, 'plugin', 'install', sourceOf(site, name, generation), '--name', name);
}

/** Brings the source's packages in line with its lock first. */
export function reinstallCommand(site: Site, name: string, generation: string): string {
  const source = sourceOf(site, name, generation);
  // If the source is not known, its copy shows what it holds.
  const seen = source === UNKNOWN_SOURCE ? generationPath(site.catalog, name, generation) : source;
  const holds = (file: string): boolean =>
    tolerate(['ENOENT', 'ENOTDIR', 'EACCES'], () => fs.lstatSync(`${seen}/${file}`)) !== undefined;
  const [shrinkwrap, lock] = LOCK_FILES;
  const install = installCommand(site, name, generation);
  const locks = LOCK_FILES.filter(holds).map((file) => `${source}/${file}`);
  // npm does not run without a package.json, so such a lock is a leftover.
  if (!holds('package.json'))
    return [...locks.map((path) => shellCommand('mv', path, `${path}.old`)), install].join(' && ');
  return [
    // npm 12 ignores a shrinkwrap, and every npm reads the same file under the other name.
    ...(holds(shrinkwrap) ? [shellCommand('mv', `${source}/${shrinkwrap}`, `${source}/${lock}`)] : []),
    ...(holds(NPM_INVENTORY) ? [shellCommand('rm', '-f', `${source}/${NPM_INVENTORY}`)] : []),
    shellCommand('npm', 'install', '--prefix', source),
    install,
  ].join(' && ');
}

/** The proven generations, the one that was current last in front. It needs no `current` link. */
export function storedGenerations({ catalog }: Site, name: string): string[] {
  const metadata = readMetadata(catalog, name);
  const lastCurrentMs = (id: string): number => {
    const noted = metadata.get(id);
    if (!noted) return fs.lstatSync(generationPath(catalog, name, id)).ctimeMs;
    return noted.supersededAt === null ? Number.MAX_VALUE : Date.parse(noted.supersededAt);
  };
  return listFolder(pluginFolder(catalog, name))
    .filter((id) => isGenerationId(id) && readManifest(generationPath(catalog, name, id)))
    .sort((a, b) => lastCurrentMs(b) - lastCurrentMs(a));
}

/** For a plugin with no usable `current` link. `isStored` if the store still holds a generation of it. */
export function relinkCommand(site: Site, name: string): { fix: string; isStored: boolean } {
  const [last] = storedGenerations(site, name);
  const link = currentLink(site.catalog, name);
  const obstacle = lstatIfPresent(link);
  // A copy of the catalog that followed links has a folder there.
  const clear = obstacle?.isSymbolicLink() ? ['rm', link] : ['mv', link, `${link}.old`];
  const steps = [
    ...(obstacle ? [shellCommand(...clear)] : []),
    last === undefined
      ? commandFor(site, 'plugin', 'install', UNKNOWN_SOURCE, '--name', name)
      : commandFor(site, 'plugin', 'use', name, last),
  ];
  return { fix: steps.join(' && '), isStored: last !== undefined };
}
