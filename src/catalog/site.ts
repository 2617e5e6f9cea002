import fs from 'node:fs';
import { homedir, hostname } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { ifPresent, TenureError } from '../base/errors.js';
import { makeFolder } from '../base/files.js';
import { shellCommand } from '../base/text.js';
import { nameProblem } from '../spec/names.js';
import { REPHRASE, type Site } from './paths.js';

export interface SiteOptions extends Pick<Site, typeof REPHRASE> {
  /** Default: `$CATALOG`, else `$XDG_STATE_HOME/tenure/default/catalog`. */
  catalog?: string | undefined;
  /** Default: `$TENURE_HOST`, else the short hostname. */
  host?: string | undefined;
  /** Act on a Nomad cluster, not on a catalog. An object overrides variables such as `NOMAD_ADDR`. */
  cluster?: boolean | Readonly<Record<string, string | undefined>> | undefined;
}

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

export function catalogPath(options: SiteOptions): string {
  if (options.cluster) throw new TenureError('usage', 'This is local only; leave out the option cluster.');
  return resolveSite(options, process.env).catalog;
}

export function selectedHost(options: SiteOptions): string {
  const { host } = resolveSite({ host: options.host }, process.env);
  return checkHost(host);
}

export function checkHost(host: string): string {
  const problem = nameProblem(host);
  if (problem === undefined) return host;
  throw new TenureError('usage', `The host ${JSON.stringify(host)} ${problem}.`);
}

export function openSite(options: SiteOptions): Site {
  const host = selectedHost(options);
  const path = catalogPath(options);
  const catalog = ifPresent(() => fs.realpathSync.native(path));
  if (catalog === undefined)
    throw new TenureError(
      'not-found',
      `There is no catalog at ${path}. Name another with --catalog, or start one with: ${shellCommand('tenure', 'init', '--catalog', path)}`,
    );
  if (!fs.statSync(catalog).isDirectory())
    throw new TenureError('io', `The catalog ${path} is not a folder. Name another with --catalog.`);
  return { catalog, host, ...(options[REPHRASE] && { [REPHRASE]: options[REPHRASE] }) };
}

export function createSite(options: SiteOptions): Site {
  selectedHost(options);
  const path = catalogPath(options);
  if (ifPresent(() => fs.statSync(path)) === undefined) makeFolder(path);
  return openSite(options);
}

/** A tenure command for this catalog and host, ready to paste. */
export function commandFor(site: Site, ...words: string[]): string {
  const local = shellCommand('tenure', ...words, '--catalog', site.catalog, '--host', site.host);
  return site[REPHRASE]?.(words, local) ?? local;
}
