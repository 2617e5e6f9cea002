import fs from 'node:fs';
import { homedir, hostname } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { ifPresent, TenureError, tolerate } from '../base/errors.js';
import { makeFolder } from '../base/files.js';
import { shellCommand } from '../base/text.js';
import { nameProblem } from '../spec/names.js';
import { IMPLIED, REPHRASE, type Site } from './paths.js';

export type Variables = Readonly<Record<string, string | undefined>>;

/** Fills in the defaults. `openSite` checks the result. */
export function resolveSite(named: Partial<Site>, environment: Variables): Site {
  // An unset shell variable must not select the default catalog or the current folder.
  if (named.catalog === '') throw new TenureError('usage', '--catalog is empty; give it a folder.');
  return {
    catalog: resolve(
      named.catalog ?? (environment.CATALOG || join(stateHome(environment), 'tenure/default/catalog')),
    ),
    host: named.host ?? (environment.TENURE_HOST || hostname().replace(/\..*/, '')),
    ...(named[REPHRASE] && { [REPHRASE]: named[REPHRASE] }),
  };
}

export function stateHome(environment: Variables = process.env): string {
  const configured = environment.XDG_STATE_HOME;
  return configured && isAbsolute(configured) ? configured : join(homedir(), '.local/state');
}

export function checkHost(host: string): string {
  const problem = nameProblem(host);
  if (problem === undefined) return host;
  throw new TenureError('usage', `The host ${JSON.stringify(host)} ${problem}.`);
}

export function openSite(named: Site): Site {
  const host = checkHost(named.host);
  const path = named.catalog;
  const catalog = ifPresent(() => fs.realpathSync.native(path));
  if (catalog === undefined)
    throw new TenureError(
      'not-found',
      `There is no catalog at ${path}. Name another with --catalog, or start your first agent with: ${commandFor(named, 'new', 'NAME', 'TASK')}`,
    );
  if (!fs.statSync(catalog).isDirectory())
    throw new TenureError('io', `The catalog ${path} is not a folder. Name another with --catalog.`);
  return {
    catalog,
    host,
    ...(named[REPHRASE] && { [REPHRASE]: named[REPHRASE] }),
    ...(named[IMPLIED] && { [IMPLIED]: named[IMPLIED] }),
  };
}

export function createSite(named: Site): Site {
  checkHost(named.host);
  if (ifPresent(() => fs.statSync(named.catalog)) === undefined) makeFolder(named.catalog);
  return openSite(named);
}

/** The same site, whose hints leave out the flags that a shell with these variables does not need. */
export function forShell(site: Site, shell: Variables | undefined): Site {
  if (!shell) return site;
  const { catalog, host } = resolveSite({}, shell);
  // There, only --catalog keeps a command off the cluster.
  const aimsAtCluster = (shell.TENURE_CLUSTER || '0') !== '0';
  return { ...site, [IMPLIED]: { catalog: aimsAtCluster ? undefined : catalog, host } };
}

/** The same site, for messages that are stored or sent, and so may be read in any shell. */
export function forAnyShell(site: Site): Site {
  const copy = { ...site };
  delete copy[IMPLIED];
  return copy;
}

/** A tenure command for this catalog and host, ready to paste. */
export function commandFor(site: Site, ...words: string[]): string {
  const implied = site[IMPLIED];
  // `down` takes no catalog by default.
  const needsCatalog = words[0] === 'down' || !leadsTo(implied?.catalog, site.catalog);
  const flags = [
    ...(needsCatalog ? ['--catalog', site.catalog] : []),
    ...(implied?.host === site.host ? [] : ['--host', site.host]),
  ];
  const local = shellCommand('tenure', ...words, ...flags);
  return site[REPHRASE]?.(words, local) ?? local;
}

/** In doubt it does not, which only makes a hint longer. */
function leadsTo(path: string | undefined, catalog: string): boolean {
  if (path === undefined || path === catalog) return path === catalog;
  const unresolvable = ['ENOENT', 'ENOTDIR', 'EACCES', 'ELOOP', 'ENAMETOOLONG'];
  return tolerate(unresolvable, () => fs.realpathSync.native(path)) === catalog;
}
