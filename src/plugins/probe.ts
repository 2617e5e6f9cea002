import fs from 'node:fs';
import { ifPresent, messageOf, TenureError } from '../base/errors.js';
import { shellCommand } from '../base/text.js';
import type { Site } from '../catalog/paths.js';
import { commandFor } from '../catalog/site.js';
import { compareWithManifest, describeDifferences, hashesAtInstall, type KnownHashes } from './compare.js';
import { checkDependencies, type Flaw } from './dependencies.js';
import { readMetadata } from './generation-metadata.js';
import { generationPath, pluginFolder, readCurrent } from './layout.js';
import { type Manifest, MANIFEST_NAME, readManifest, stampOf } from './manifest.js';

/** Why a plugin cannot be launched on. The message ends with the command that fixes it. */
export interface PluginProblem {
  code: 'torn' | 'not-installed' | 'io';
  message: string;
}

type Probe = { generation: string } | PluginProblem;

/** `quick` trusts a file that has not been touched since it was hashed; the others read every byte. */
type Depth = 'quick' | 'full' | 'files-only';

/** The generation that was last checked, for each plugin. */
const remembered = new Map<string, { key: string; manifest: Manifest; hashes: KnownHashes }>();
const probedThisTurn = new Map<string, Probe>();

/** The current generation, if it is whole. Agents that launch in one turn of the event loop share one check. */
export function probePlugin(site: Site, name: string): Probe {
  const key = pluginFolder(site.catalog, name);
  if (probedThisTurn.size === 0) setImmediate(() => probedThisTurn.clear());
  const probe = probedThisTurn.get(key) ?? checkCurrent(site, name, 'quick');
  probedThisTurn.set(key, probe);
  return probe;
}

export function checkCurrent(site: Site, name: string, depth: Depth): Probe {
  let generation: string | undefined;
  try {
    generation = readCurrent(site.catalog, name);
  } catch (error) {
    if (!(error instanceof TenureError)) return unreadable(name, error);
    const message = `${error.message}; remove it, then run: ${installCommand(site, name, 'DIR')}`;
    return { code: 'torn', message };
  }
  if (generation !== undefined) return checkGeneration(site, name, generation, depth) ?? { generation };
  const message = `the plugin ${name} is not installed; to install it: ${installCommand(site, name, 'DIR')}`;
  return { code: 'not-installed', message };
}

export function checkGeneration(
  site: Site,
  name: string,
  generation: string,
  depth: Depth,
): PluginProblem | undefined {
  try {
    const folder = generationPath(site.catalog, name, generation);
    const damage = checkFiles(pluginFolder(site.catalog, name), folder, depth);
    const dependency = depth === 'files-only' ? undefined : checkDependencies(folder);
    const flaw = dependency?.code === 'not-installed' ? dependency : (damage ?? dependency);
    if (!flaw) return undefined;
    const source = readMetadata(site.catalog, name).get(generation)?.source ?? 'DIR';
    const install = installCommand(site, name, source);
    // If the copy is faithful, the fault lies in the folder that it was made from.
    const fix = damage ? install : `${shellCommand('npm', 'install', '--prefix', source)} && ${install}`;
    return {
      code: flaw.code,
      message: `the plugin ${name} (${generation}): ${flaw.cause}; to fix it: ${fix}`,
    };
  } catch (error) {
    return unreadable(name, error);
  }
}

function checkFiles(plugin: string, folder: string, depth: Depth): Flaw | undefined {
  const stat = ifPresent(() => fs.lstatSync(folder));
  if (!stat?.isDirectory()) return { code: 'not-installed', cause: 'its folder is gone' };
  const manifestStat = ifPresent(() => fs.lstatSync(`${folder}/${MANIFEST_NAME}`));
  const key = `${folder} ${manifestStat && stampOf(manifestStat)}`;
  let known = remembered.get(plugin);
  if (known?.key !== key) {
    const manifest = readManifest(folder);
    if (!manifest) return { code: 'torn', cause: 'its manifest is missing or damaged' };
    remembered.set(plugin, (known = { key, manifest, hashes: hashesAtInstall(manifest) }));
  }
  const hashes: KnownHashes = depth === 'quick' ? known.hashes : new Map<string, never>();
  const cause = describeDifferences(compareWithManifest(folder, known.manifest, hashes));
  return cause === undefined ? undefined : { code: 'torn', cause };
}

function installCommand(site: Site, name: string, source: string): string {
  return commandFor(site, 'plugin', 'install', source, '--name', name);
}

function unreadable(name: string, error: unknown): PluginProblem {
  return { code: 'io', message: `the plugin ${name} cannot be checked: ${messageOf(error)}` };
}
