import pLimit from 'p-limit';
import { TenureError } from '../../base/errors.js';
import { isConflict, type StateDone } from '../../operations/lifecycle/state-edit.js';
import { type Answer, attempt, type TreeRow } from '../../operations/teams/rows.js';
import { levelsBelow } from '../../spec/tree.js';
import type { Nomad } from '../nomad/http.js';
import { readEntries } from '../placement/overview.js';
import { settle } from '../placement/settle.js';
import { type Entry, isTiedTo } from '../store/entry.js';
import { readDeclared, updateEntry } from '../store/store.js';
import { editState } from './edit-state.js';

const AT_ONCE = 8;
const RETIRE = { state: 'retired', reason: null, expectedSha256: undefined } as const;

/** All below a retired agent, level by level, the deepest first. A publisher that is about to add one is turned back. */
async function readBelow(nomad: Nomad, root: Entry): Promise<Entry[][]> {
  while (root.record.isOwner) {
    const { entries, remnants } = await readEntries(nomad);
    const damaged = remnants[0]?.notice.message;
    if (damaged !== undefined)
      throw new TenureError('io', `It may own an agent that cannot be read. ${damaged}`);
    const declared = new Map(
      entries.flatMap((entry) => (entry.record.isRemoved ? [] : [[entry.busId, entry] as const])),
    );
    declared.set(root.busId, root);
    const owned = [...declared.values()].flatMap((entry) => {
      const { owner } = entry.record;
      return owner && isTiedTo(owner, declared.get(owner.busId))
        ? { busId: entry.busId, owner: owner.busId, entry }
        : [];
    });
    const levels = levelsBelow(root.busId, owned).map((level) => level.map(({ entry }) => entry));
    const tree = [root, ...levels.flat()].map(({ busId }) => busId);
    const joining = entries.filter(({ record }) => tree.includes(record.joining ?? ''));
    if (joining.length === 0) return levels;
    for (const entry of joining)
      await (entry.record.isRemoved
        ? settle(nomad, entry.busId)
        : updateEntry(nomad, entry, { joining: null }));
  }
  return [];
}

export async function listBelow(nomad: Nomad, root: Entry): Promise<string[]> {
  return (await readBelow(nomad, root)).flat().map(({ busId }) => busId);
}

/** What is done with an agent once it and all below it are retired. */
export type End = (entry: Entry, edit: StateDone) => Promise<Answer>;

/** Retires all below a retired agent, and then lets `end` take them, leaves first. Gives a row for each. */
export async function retireBelow(nomad: Nomad, first: Entry, end?: End): Promise<TreeRow[]> {
  const root = await readDeclared(nomad, first.busId);
  if (root?.createIndex !== first.createIndex || root.agent?.desiredState !== 'retired') return [];
  const levels = await readBelow(nomad, root);
  const rows = new Map<Entry, TreeRow>();
  const edits = new Map<Entry, StateDone>();
  for (const entry of levels.toReversed().flat())
    rows.set(
      entry,
      await attempt(entry.busId, async () => {
        const edit = await editState(nomad, entry, RETIRE);
        if (isConflict(edit)) return edit.actualSha256 === null ? { status: 'unchanged' } : edit;
        edits.set(entry, edit);
        await settle(nomad, entry.busId);
        return { status: 'retired' };
      }),
    );
  const limit = pLimit(AT_ONCE);
  for (const level of levels)
    await limit.map(level, async (entry) => {
      const edit = edits.get(entry);
      if (end && edit) rows.set(entry, await attempt(entry.busId, () => end(entry, edit)));
    });
  return levels.flat().flatMap((entry) => rows.get(entry) ?? []);
}
