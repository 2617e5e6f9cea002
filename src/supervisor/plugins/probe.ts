import { messageOf, TenureError } from '../../base/errors.js';
import { lstatIfPresent } from '../../base/files.js';
import { onePerOwner, remembered } from '../../base/memory.js';
import type { Site } from '../../catalog/paths.js';
import type { PluginFault } from '../../runtime/observe/hold.js';
import { compareWithManifest, describeDifferences, hashesAtInstall, type KnownHashes } from './compare.js';
import { checkDependencies, type Flaw, NO_PACKAGE } from './dependencies.js';
import { installCommand, reinstallCommand, relinkCommand } from './fixes.js';
import { generationPath, readCurrent } from './layout.js';
import { type Manifest, MANIFEST_NAME, readManifest, stampOf } from './manifest.js';

/** Why a plugin cannot be launched on. The message ends with the command that fixes it. */
export interface PluginProblem {
  code: 'torn' | 'not-installed' | 'io';
  message: string;
  /** Unless `code` is `io`. */
  plugin?: PluginFault;
}

type Probe = { generation: string } | PluginProblem;

/** `quick` trusts a file that has not been touched since it was hashed; the others read every byte. */
type Depth = 'quick' | 'full' | 'files-only';

interface Checked {
  key: string;
  manifest: Manifest;
  hashes: KnownHashes;
  /** What its packages are like whenever its files match the manifest. */
  packages?: { flaw: Flaw | undefined };
}

/** The generation that was last checked, for each plugin. */
const lastChecked = onePerOwner(() => new Map<string, Checked>());
const probedThisTurn = onePerOwner(() => new Map<string, Probe>());

/** The current generation, if it is whole. Agents that launch in one turn of the event loop share one check. */
export function probePlugin(site: Site, name: string): Probe {
  const probes = probedThisTurn(site);
  if (probes.size === 0) setImmediate(() => probes.clear());
  return remembered(probes, name, () => checkCurrent(site, name, 'quick'));
}

export function checkCurrent(site: Site, name: string, depth: Depth): Probe {
  let generation: string | undefined;
  try {
    generation = readCurrent(site.catalog, name);
  } catch (error) {
    if (!(error instanceof TenureError)) return unreadable(name, error);
    return withoutCurrent(site, name, error.message);
  }
  if (generation === undefined) return withoutCurrent(site, name);
  return checkGeneration(site, name, generation, depth) ?? { generation };
}

/** `badLink` says what stands where the link should be, if anything does. */
function withoutCurrent(site: Site, name: string, badLink?: string): PluginProblem {
  try {
    const { fix, isStored } = relinkCommand(site, name);
    const cause =
      badLink ?? `the plugin ${name} ${isStored ? 'has lost its current link' : 'is not installed'}`;
    return {
      code: badLink === undefined ? 'not-installed' : 'torn',
      message: `${cause}; to ${isStored ? 'restore' : 'install'} it: ${fix}`,
      plugin: { name, generation: null, ...NO_PACKAGE, fix },
    };
  } catch (error) {
    return unreadable(name, error);
  }
}

export function checkGeneration(
  site: Site,
  name: string,
  generation: string,
  depth: Depth,
): PluginProblem | undefined {
  try {
    const folder = generationPath(site.catalog, name, generation);
    const damage = checkFiles(site, name, folder, depth);
    const whole = damage ? undefined : lastChecked(site).get(name);
    const packages =
      depth === 'files-only' ? undefined : (whole?.packages ?? { flaw: checkDependencies(folder) });
    if (whole && packages) whole.packages = packages;
    const dependency = packages?.flaw;
    const flaw = dependency?.code === 'not-installed' ? dependency : (damage ?? dependency);
    if (!flaw) return undefined;
    // If the copy is faithful, the fault lies in the folder that it was made from.
    const fix = (damage ? installCommand : reinstallCommand)(site, name, generation);
    return {
      code: flaw.code,
      message: `the plugin ${name} (${generation}): ${flaw.cause}; to fix it: ${fix}`,
      plugin: { name, generation, ...NO_PACKAGE, ...dependency?.facts, fix },
    };
  } catch (error) {
    return unreadable(name, error);
  }
}

function checkFiles(site: Site, name: string, folder: string, depth: Depth): Flaw | undefined {
  const stat = lstatIfPresent(folder);
  if (!stat?.isDirectory()) return { code: 'not-installed', cause: 'its folder is gone' };
  const manifestStat = lstatIfPresent(`${folder}/${MANIFEST_NAME}`);
  const key = `${folder} ${manifestStat && stampOf(manifestStat)}`;
  let known = lastChecked(site).get(name);
  if (known?.key !== key) {
    const manifest = readManifest(folder);
    if (!manifest) return { code: 'torn', cause: 'its manifest is missing or damaged' };
    lastChecked(site).set(name, (known = { key, manifest, hashes: hashesAtInstall(manifest) }));
  }
  const hashes: KnownHashes = depth === 'quick' ? known.hashes : new Map<string, never>();
  const cause = describeDifferences(compareWithManifest(folder, known.manifest, hashes));
  return cause === undefined ? undefined : { code: 'torn', cause };
}

function unreadable(name: string, error: unknown): PluginProblem {
  return { code: 'io', message: `the plugin ${name} cannot be checked: ${messageOf(error)}` };
}
