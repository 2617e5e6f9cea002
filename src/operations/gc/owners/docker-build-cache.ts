import { shellCommand } from '../../../base/text.js';
import { type DeletionBlocker, inUse, retained } from '../../../catalog/deletion/blocker.js';
import { runProgram } from '../../../platform/run-program.js';
import { type CacheRecord, DOCKER_OPTIONS, Engine } from '../docker-engine.js';
import type { Owner } from '../owner.js';

export const dockerBuildCache: Owner = {
  growth: 'each build adds to the cache; set a limit under builder.gc in the daemon.json of the engine',

  // The engine keeps a record until those that were built on it are gone.
  isOrdered: true,
  async list({ engine }) {
    const { BuildCache: records } = await engine.usage();
    const counts = new Map(records.map((record) => [record.ID, builtOn(records, record).length]));
    return [...counts].sort(([, a], [, b]) => a - b).map(([id]) => id);
  },

  async judgeRecord({ engine }, id) {
    const { BuildCache: records } = await engine.usage();
    const record = records.find(({ ID }) => ID === id);
    if (!record) return undefined;
    const blockers = blockersOf(record);
    const kept = builtOn(records, record).find((other) => blockersOf(other).length > 0);
    if (kept) blockers.push(retained(`the record ${kept.ID}, which stays, is built on it`));
    // The engine takes the filter as a pattern.
    if (records.some(({ ID }) => ID !== id && ID.includes(id)))
      blockers.push(retained('a prune by its id would take another record too'));

    // This --force only answers the question that the command would ask.
    const argv = ['docker', 'builder', 'prune', '--force', '--filter', `id=${id}`];
    return {
      summary: `${record.CacheType} build cache that no build or image uses`,
      blockers,
      recovery: 'the next build makes it again',
      action: shellCommand(...argv),
      bytes: record.Size,
      ...(await engine.place()),
      async remove() {
        await runProgram(argv, { ...DOCKER_OPTIONS, mustFinish: true });
        const isLeft = (await new Engine().usage()).BuildCache.some(({ ID }) => ID === id);
        return isLeft ? [inUse('the engine kept it, as something still needs it')] : [];
      },
    };
  },
};

function blockersOf({ InUse, Shared, CacheType }: CacheRecord): DeletionBlocker[] {
  if (InUse) return [inUse('a build is using it')];
  if (Shared) return [retained('an image shares it, so it is not dangling')];
  return /^(internal|frontend)$/.test(CacheType) ? [retained('it is a part of the builder')] : [];
}

/** The records that have this one as a parent, at any distance. */
function builtOn(records: CacheRecord[], record: CacheRecord): CacheRecord[] {
  const found = new Set([record]);
  for (const { ID } of found) for (const other of records) if (other.Parent.includes(ID)) found.add(other);
  return [...found].slice(1);
}
