import fs from 'node:fs';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { ifPresent, TenureError, tolerate } from '../base/errors.js';
import { listFolder, listIfFolder } from '../base/files.js';
import { expandPath } from '../spec/expand.js';
import type { Declarations } from './declarations.js';
import { findHalfApplied } from './half-applied.js';
import type { Site } from './paths.js';
import { stateHome } from './site.js';
import { readSpecFile } from './spec-file.js';

/** The refusal to give if st2 seems to run this host: tenure cannot see the tasks that it starts. */
export async function findForeignRuntime(
  site: Site,
  declarations: Declarations,
  busIds: readonly string[],
): Promise<TenureError | undefined> {
  const halfApplied = findHalfApplied(site.catalog);
  if (halfApplied) return halfApplied;
  const sign = (await findSignInCatalog(site, declarations)) ?? findPidFile(site, declarations, busIds);
  if (sign === undefined) return undefined;
  return new TenureError(
    'foreign-runtime',
    `st2 seems to run ${site.host}, going by ${sign}, and tenure cannot see its tasks. Stop st2's tasks, then remove that file.`,
    { path: sign },
  );
}

async function findSignInCatalog(site: Site, declarations: Declarations): Promise<string | undefined> {
  const lock = join(site.catalog, `.st2.${site.host}.lock`);
  if (fs.lstatSync(lock, { throwIfNoEntry: false })) return lock;
  const settings = declarations.files.find((file) => file.relativePath === 'catalog.kdl');
  const roots = [join(site.catalog, 'pty'), ...(settings ? await ptyRootsIn(settings.path, site) : [])];
  // A stopped st2 leaves an empty .recovery behind.
  const isLeftBehind = (path: string): boolean =>
    basename(path) === '.recovery' && tolerate(['ENOTDIR'], () => listFolder(path))?.length === 0;
  return roots
    .flatMap((root) => listIfFolder(root).map((name) => join(root, name)))
    .find((path) => !isLeftBehind(path));
}

async function ptyRootsIn(path: string, { catalog }: Site): Promise<string[]> {
  const bytes = ifPresent(() => readSpecFile(path, 'cut'))?.bytes;
  if (!bytes?.includes('pty-root')) return [];
  const document = (await import('../spec/kdl/read.js')).readKdl(bytes);
  if ('problem' in document)
    throw new TenureError('runtime-unknown', `${path} names a pty-root but does not parse; fix it.`);
  const variables = { HOME: homedir(), ...process.env, CATALOG: catalog, ST_ROOT: catalog };
  return document.nodes
    .flatMap((node) => [node, ...node.children])
    .flatMap((node) => (node.name === 'pty-root' ? node.values : []))
    .map(({ value }) => expandPath(String(value), new Map(Object.entries(variables)), catalog));
}

function findPidFile(site: Site, declarations: Declarations, busIds: readonly string[]): string | undefined {
  const folder = join(stateHome(), 'st2', site.host, 'exec');
  // That folder serves all of a user's catalogs, so only this one's runtime ids count.
  const isOurs = (id: string): boolean =>
    declarations.byRuntimeId.has(id) || busIds.some((busId) => id === busId || id.startsWith(`${busId}.`));
  const name = listIfFolder(folder).find((entry) => entry.endsWith('.pid') && isOurs(entry.slice(0, -4)));
  return name && join(folder, name);
}
