import fs from 'node:fs';
import { errnoOf, ifPresent, TenureError } from '../../base/errors.js';
import { listFolder } from '../../base/files.js';
import { privateFolder, type Site } from '../../catalog/paths.js';
import { commandFor } from '../../catalog/site.js';
import { nameProblem } from '../../spec/names.js';

export const DEFAULT_GRACE_MS = 24 * 3_600_000;
export const GENERATION_DIGITS = 16;

const GENERATION_ID = new RegExp(`^[0-9a-f]{${GENERATION_DIGITS}}$`);

export function storeFolder(catalog: string): string {
  return `${privateFolder(catalog)}/plugins`;
}

export function pluginFolder(catalog: string, name: string): string {
  return `${storeFolder(catalog)}/${name}`;
}

export function currentLink(catalog: string, name: string): string {
  return `${pluginFolder(catalog, name)}/current`;
}

export function generationPath(catalog: string, name: string, generation: string): string {
  return `${pluginFolder(catalog, name)}/${generation}`;
}

export function isGenerationId(text: string): boolean {
  return GENERATION_ID.test(text);
}

/** Whether the path lies in an exact generation, of whichever catalog. */
export function isGenerationPath(path: string): boolean {
  return isGenerationId(/\/\.tenure\/plugins\/[^/]+\/([^/]+)/.exec(path)?.[1] ?? '');
}

export function checkPluginName(name: string): void {
  const problem = nameProblem(name);
  if (problem) throw new TenureError('usage', `The plugin name ${JSON.stringify(name)} ${problem}.`);
}

export function listPlugins(catalog: string): string[] {
  return listFolder(storeFolder(catalog))
    .filter((name) => !nameProblem(name))
    .filter((name) => ifPresent(() => fs.statSync(pluginFolder(catalog, name)))?.isDirectory())
    .sort();
}

export function requirePlugin(site: Site, name: string): void {
  checkPluginName(name);
  if (listPlugins(site.catalog).includes(name)) return;
  throw new TenureError(
    'not-found',
    `No plugin ${name} is installed. To list them: ${commandFor(site, 'plugin', 'ls')}`,
  );
}

/** Undefined if there is no link. Throws `invalid-plugin` for one that the store did not make. */
export function readCurrent(catalog: string, name: string): string | undefined {
  const link = currentLink(catalog, name);
  try {
    const target = ifPresent(() => fs.readlinkSync(link));
    if (target === undefined || isGenerationId(target)) return target;
  } catch (error) {
    if (errnoOf(error) !== 'EINVAL') throw error;
  }
  throw new TenureError('invalid-plugin', `${link} is not a link to a generation`);
}
