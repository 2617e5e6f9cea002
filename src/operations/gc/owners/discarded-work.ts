import { dirname, join } from 'node:path';
import { listFolder, lstatIfPresent } from '../../../base/files.js';
import { unknown, withinGrace } from '../../../catalog/deletion/blocker.js';
import { DISCARDED, NOTE_NAME, restoreCommand } from '../../../catalog/discarded.js';
import { hostPath } from '../../../catalog/paths.js';
import { removeTree } from '../../../platform/remove-tree.js';
import { askGit } from '../git/ask.js';
import type { Owner } from '../owner.js';

export const discardedWork: Owner = {
  growth: '"tenure rm" saves what it discards; run "tenure gc apply --kind discarded-work" on a timer',

  list: ({ site }) =>
    listFolder(hostPath(site, 'discarded')).map((name) => hostPath(site, 'discarded', name)),

  judge({ site, options }, path) {
    if (dirname(path) !== hostPath(site, 'discarded')) return undefined;
    const note = DISCARDED.read(join(path, NOTE_NAME));
    // A removal takes the note last.
    const isEmptied = note === 'missing' && listFolder(path).length === 0;
    const known = typeof note === 'string' ? undefined : note;
    return {
      summary: `work${known ? ` of ${known.agent}` : ''} that rm has set aside; to get it back: ${restoreCommand(path)}`,
      blockers: known
        ? withinGrace('it was discarded', known.atMs, options.graceMs)
        : isEmptied
          ? []
          : [unknown(`its ${NOTE_NAME} is missing or damaged`)],
      recovery: 'none',
      agent: known?.agent ?? null,
      async remove() {
        if (known?.ref && lstatIfPresent(known.repository))
          await askGit({ gitFolder: known.repository }, ['update-ref', '-d', known.ref], {
            mustFinish: true,
          });
        for (const name of listFolder(path)) if (name !== NOTE_NAME) await removeTree(join(path, name));
        await removeTree(path);
      },
    };
  },
};
