import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { ifPresent, TenureError, tolerate } from '../../base/errors.js';
import { lstatIfPresent, makeFolder, randomName, realPathIfPresent } from '../../base/files.js';
import { recordEvent } from '../../catalog/journal.js';
import type { Site } from '../../catalog/paths.js';
import { createSite } from '../../catalog/site.js';
import { refuseSymlinks } from '../../catalog/spec-file.js';
import { withWriterLock, type WriterOptions } from '../../catalog/writer-lock.js';
import { removeTree } from '../../platform/remove-tree.js';
import { compareWithManifest, type Difference } from '../../supervisor/plugins/compare.js';
import { makeCurrent } from '../../supervisor/plugins/generations.js';
import {
  checkPluginName,
  generationPath,
  pluginFolder,
  storeFolder,
} from '../../supervisor/plugins/layout.js';
import { MANIFEST_NAME, readManifest } from '../../supervisor/plugins/manifest.js';
import { checkGeneration } from '../../supervisor/plugins/probe.js';
import { readSource, type Source, stageSource } from '../../supervisor/plugins/source.js';
import { newStagingPath, prepareStore } from '../../supervisor/plugins/staging.js';
import { LOCK_TIMEOUT } from '../table/common-fields.js';
import { operand, required, text, toggle, type Values } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';
import { hookWarnings, refuseLostHooks } from './hook-warnings.js';

const MAX_ROUNDS = 5;
const MAX_LABEL_BYTES = 200;

export interface PluginInstalled {
  /** `repaired`: these bytes were current already, but their copy was damaged. */
  status: 'installed' | 'unchanged' | 'repaired';
  name: string;
  generation: string;
  /** The folder of this exact generation. */
  path: string;
  previousGeneration: string | null;
  /** Why the launch gate would hold an agent that uses it, which hooks it lacks, and where a repair kept what it replaced. */
  warnings: string[];
}

const INPUT = {
  folder: required(operand('<DIR>', 'The folder to copy')),
  name: required(text('NAME', 'The name that specs use for it')),
  version: text('LABEL', 'A label for this generation'),
  force: toggle('Even if that takes a hook from a running agent'),
  lockTimeoutMs: LOCK_TIMEOUT,
};

/** Undefined if a remover took the generation before it became current. Only renames need the lock. */
async function place(
  site: Site,
  source: Source,
  path: string,
  input: Values<typeof INPUT> & WriterOptions,
): Promise<{ previous: string | null; wasCopied: boolean; keptIn: string | undefined } | undefined> {
  const { catalog } = site;
  const { name, version } = input;

  const staged = newStagingPath(catalog);
  try {
    const manifest = readManifest(path);
    const differences = ifPresent(() =>
      compareWithManifest(path, { entries: source.entries, stamps: [] }, new Map()),
    );
    const wasCopied = !manifest || differences?.length !== 0;
    if (wasCopied) await stageSource(source, staged);
    const keptIn = differences && keepEdits(catalog, name, path, differences);
    if (wasCopied && differences) await repair(path, staged, differences);

    return await withWriterLock(catalog, input, async (transaction) => {
      if (!lstatIfPresent(path)) {
        if (differences || !lstatIfPresent(staged)) return undefined;
        makeFolder(pluginFolder(catalog, name));
        // A writer that was paused past the lock's expiry may have put the same bytes there.
        tolerate(['ENOTEMPTY'], () => fs.renameSync(staged, path));
      }
      try {
        if (!input.force) await refuseLostHooks(site, name, source.generation);
      } catch (error) {
        if (!differences && !lstatIfPresent(staged)) transaction.discardInto(path, staged);
        throw error;
      }
      const news = { source: source.folder, ...(version === undefined ? {} : { label: version }) };
      const previous = makeCurrent(transaction, catalog, name, source.generation, news);
      return { previous, wasCopied, keptIn };
    });
  } finally {
    await removeTree(staged);
  }
}

/** What a repair replaces may be someone's work. Hard links keep it, and leave the generation as it is. */
function keepEdits(catalog: string, name: string, path: string, edits: Difference[]): string | undefined {
  const folder = join(storeFolder(catalog), '.replaced', `${name}-${randomName()}`);
  const files = edits.filter(
    ({ kind, path: entry }) => kind !== 'missing' && lstatIfPresent(join(path, entry))?.isFile(),
  );
  for (const { path: entry } of files) {
    makeFolder(dirname(join(folder, entry)));
    // Another repair may have got there first.
    ifPresent(() => fs.linkSync(join(path, entry), join(folder, entry)));
  }
  return files.length === 0 ? undefined : folder;
}

/** Repairs in place, since tasks may be running in the folder. Its name fixes its bytes, so no lock is needed. */
async function repair(path: string, staged: string, differences: { path: string }[]): Promise<void> {
  const repaired: string[] = [];
  for (const { path: entry } of [...differences, { path: MANIFEST_NAME }]) {
    if (repaired.some((folder) => entry.startsWith(`${folder}/`))) continue;
    const [good, bad] = [staged, path].map((root) => lstatIfPresent(join(root, entry)));
    const isOneRename = good && !good.isDirectory() && !bad?.isDirectory();
    if (!isOneRename) {
      await removeTree(join(path, entry));
      repaired.push(entry);
    }
    if (good) ifPresent(() => fs.renameSync(join(staged, entry), join(path, entry)));
  }
}

export default defineOperation({
  summary: "Install a folder as a plugin's current version, or generation",
  effect: 'writes',
  onCluster: 'local-only',
  input: INPUT,

  /** Copies a folder into the store and makes it the plugin's current generation. Deletes no other. */
  async run(input, context): Promise<PluginInstalled> {
    const { name, version } = input;
    checkPluginName(name);
    if (version !== undefined && (version === '' || Buffer.byteLength(version) > MAX_LABEL_BYTES))
      throw new TenureError('usage', `--version takes a label of 1 to ${MAX_LABEL_BYTES} bytes.`);
    const { catalog } = context.site;
    const source = readSource(input.folder, realPathIfPresent(catalog) ?? catalog);
    const site = createSite(context.site);
    const { generation } = source;
    const path = generationPath(site.catalog, name, generation);
    refuseSymlinks(site.catalog, path);
    prepareStore(site.catalog);

    for (let round = 0; round < MAX_ROUNDS; round += 1) {
      const placed = await place(site, source, path, { ...input, signal: context.signal });
      if (!placed) continue;
      const { previous, wasCopied, keptIn } = placed;
      const status = previous !== generation ? 'installed' : wasCopied ? 'repaired' : 'unchanged';
      const details = { action: 'install', name, generation, version: version ?? null };
      if (status !== 'unchanged')
        recordEvent(site, { type: 'plugin', message: `${name}: ${status} ${generation}`, details });
      const problem = checkGeneration(site, name, generation, 'quick');
      return {
        status,
        name,
        generation,
        path,
        previousGeneration: previous,
        warnings: [
          ...(problem ? [`launches will be held by ${problem.message}`] : []),
          ...(keptIn ? [`what was added to its copy or changed there is kept in ${keptIn}`] : []),
          ...(await hookWarnings(site, name)),
        ],
      };
    }
    throw new TenureError('io', `${path} was removed each time that it was put in place. Retry.`);
  },
});
