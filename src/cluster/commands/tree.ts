import pLimit from 'p-limit';
import { TenureError } from '../../base/errors.js';
import { isConflict } from '../../operations/lifecycle/state-edit.js';
import { type Answer, attempt, type TreeRow } from '../../operations/teams/rows.js';
import { levelsBelow, type Owned } from '../../spec/tree.js';
import type { Nomad } from '../nomad/http.js';
import { readEntries } from '../placement/overview.js';
import { settle } from '../placement/settle.js';
import { type Entry, isTiedTo } from '../store/entry.js';
import { readDeclared, updateEntry } from '../store/store.js';
import { editState } from './edit-state.js';

const AT_ONCE = 8;
const RETIRE = { state: 'retired', reason: null, expectedSha256: undefined } as const;

/** The agents that these retired ones own. A publisher that is about to add one is turned back. */
export async function readOwned(nomad: Nomad, retired: Entry[]): Promise<Entry[]> {
  const owners = new Map(
    retired.flatMap((entry) => (entry.record.isOwner ? [[entry.busId, entry] as const] : [])),
  );
  if (owners.size === 0) return [];
  for (;;) {
    const { entries, remnants } = await readEntries(nomad);
    const damaged = remnants[0]?.notice.message;
    if (damaged !== undefined)
      throw new TenureError('io', `It may own an agent that cannot be read. ${damaged}`);
    const joining = entries.filter(({ record }) => owners.has(record.joining ?? ''));
    for (const entry of joining)
      await (entry.record.isRemoved
        ? settle(nomad, entry.busId)
        : updateEntry(nomad, entry, { joining: null }));
    if (joining.length === 0)
      return entries.filter(
        ({ record: { owner, isRemoved } }) => !isRemoved && owner && isTiedTo(owner, owners.get(owner.busId)),
      );
  }
}

/** What is done with an agent once it and all below it are retired. */
export type End = (entry: Entry, edit: { sha256: string; changed: boolean }) => Promise<Answer>;

/** Retires all below a retired agent, from the top, and then lets `end` take them, leaves first. Gives a row for each. */
export async function retireBelow(nomad: Nomad, first: Entry, end?: End): Promise<TreeRow[]> {
  const asRetired = async ({ busId, createIndex }: Entry): Promise<Entry[]> => {
    const entry = await readDeclared(nomad, busId);
    return entry?.createIndex === createIndex && entry.agent?.desiredState === 'retired' ? [entry] : [];
  };
  const members = new Map<string, Owned & { entry: Entry; row: TreeRow; edit?: Parameters<End>[1] }>();
  for (let above = [first]; above.length > 0;) {
    const owned = await readOwned(nomad, (await Promise.all(above.map(asRetired))).flat());
    above = owned.filter(({ busId }) => busId !== first.busId && !members.has(busId));
    for (const entry of above) {
      let edit: Parameters<End>[1] | undefined;
      const row = await attempt(entry.busId, async () => {
        const edited = await editState(nomad, entry, RETIRE);
        if (isConflict(edited)) return edited.actualSha256 === null ? { status: 'unchanged' } : edited;
        edit = edited;
        await settle(nomad, entry.busId);
        return { status: 'retired' };
      });
      members.set(entry.busId, {
        busId: entry.busId,
        owner: entry.record.owner?.busId ?? '',
        entry,
        row,
        ...(edit && { edit }),
      });
    }
  }
  const levels = levelsBelow(first.busId, [...members.values()]);
  const limit = pLimit(AT_ONCE);
  for (const level of levels)
    await limit.map(level, async (member) => {
      const { entry, edit } = member;
      if (end && edit) member.row = await attempt(entry.busId, () => end(entry, edit));
    });
  return levels.flat().map(({ row }) => row);
}
