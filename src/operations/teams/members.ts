import type { Declarations } from '../../catalog/declarations.js';
import { departureTimes } from '../../catalog/departures.js';
import { listNoted, type OwnerNote, readOwnerNote } from '../../catalog/owner-notes.js';
import { listHosts } from '../../catalog/paths.js';
import { levelsBelow, type Owned } from '../../spec/tree.js';

/** An agent below another. */
export interface Member extends Owned {
  host: string;
  /** `specless`: its spec was deleted by hand, so it may still run. `unpublished`: only a worktree may be left. */
  standing: 'declared' | 'specless' | 'unpublished';
}

/** Level by level, the deepest first. Throws if a note cannot be read. */
export function membersBelow(declarations: Declarations, busId: string): Member[][] {
  const noted = notedMembers(declarations);
  if (!declarations.owners.has(busId) && noted.every(({ owner }) => owner !== busId)) return [];
  const declared = [...declarations.byBusId.values()].flatMap((found): Member[] => {
    const one = found.find(({ owner }) => owner !== undefined);
    return one?.owner === undefined
      ? []
      : [{ busId: one.busId, host: one.host, owner: one.owner, standing: 'declared' }];
  });
  return levelsBelow(busId, [...declared, ...noted]);
}

/** Those that are yet to be unpublished. */
export function publishedBelow(declarations: Declarations, busId: string): Member[][] {
  return membersBelow(declarations, busId)
    .map((level) => level.filter(({ standing }) => standing !== 'unpublished'))
    .filter((level) => level.length > 0);
}

/** Those whose owner no spec can tell. */
function notedMembers(declarations: Declarations): Member[] {
  const { byBusId } = declarations;
  const { catalog } = declarations.site;
  return listHosts(catalog).flatMap((host) =>
    listNoted({ catalog, host }).flatMap((busId): Member[] => {
      const found = byBusId.get(busId) ?? [];
      if (found.some(({ agent, owner }) => agent || owner !== undefined)) return [];
      const note = readOwnerNote({ catalog, host }, busId);
      if (!note || (note.isUnpublished && found.length > 0)) return [];
      if (note.isUnpublished && hasGoneToAnother(declarations, note)) return [];
      const standing = found.length > 0 ? 'declared' : note.isUnpublished ? 'unpublished' : 'specless';
      return [{ busId, host, owner: note.owner, standing }];
    }),
  );
}

/** Whether the owner that a note means has left, and a later agent has had its name. */
function hasGoneToAnother({ site, byBusId, seats }: Declarations, { owner, atMs }: OwnerNote): boolean {
  const [declared] = byBusId.get(owner) ?? [];
  const id = declared ?? seats.find(({ busId }) => busId === owner);
  const departures = id ? departureTimes(site.catalog, id).filter((leftAtMs) => leftAtMs >= atMs) : [];
  return new Set(departures).size > (declared ? 0 : 1);
}
