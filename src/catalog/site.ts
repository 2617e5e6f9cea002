import fs from 'node:fs';
import { homedir, hostname } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { ifPresent, TenureError } from '../base/errors.js';
import { makeFolder } from '../base/files.js';
import { shellCommand } from '../base/text.js';
import { nameProblem } from '../spec/names.js';
import { REPHRASE, type Site } from './paths.js';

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
      `There is no catalog at ${path}. Name another with --catalog, or start one with: ${shellCommand('tenure', 'init', '--catalog', path)}`,
    );
  if (!fs.statSync(catalog).isDirectory())
    throw new TenureError('io', `The catalog ${path} is not a folder. Name another with --catalog.`);
  return { catalog, host, ...(named[REPHRASE] && { [REPHRASE]: named[REPHRASE] }) };
}

export function createSite(named: Site): Site {
  checkHost(named.host);
  if (ifPresent(() => fs.statSync(named.catalog)) === undefined) makeFolder(named.catalog);
  return openSite(named);
}

/** A tenure command for this catalog and host, ready to paste. */
export function commandFor(site: Site, ...words: string[]): string {
  const local = shellCommand('tenure', ...words, '--catalog', site.catalog, '--host', site.host);
  return site[REPHRASE]?.(words, local) ?? local;
}
