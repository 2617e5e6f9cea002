import type { Agent } from './types.js';

/* Who owns whom. All here is pure, and takes names that may be missing or run in a circle. */

export type OwnerOf = (busId: string) => string | undefined;

/** All above an agent, the nearest first. It ends with a name that has come before if they run in a circle. */
export function ownersAbove(busId: string, ownerOf: OwnerOf): string[] {
  const chain = [busId];
  for (let owner = ownerOf(busId); owner !== undefined; owner = ownerOf(owner)) {
    const isCircle = chain.includes(owner);
    chain.push(owner);
    if (isCircle) break;
  }
  return chain.slice(1);
}

export interface Owned {
  busId: string;
  owner: string;
}

/** All below an agent, level by level, the deepest first. */
export function levelsBelow<Member extends Owned>(busId: string, all: readonly Member[]): Member[][] {
  const levels: Member[][] = [];
  for (let above = new Set([busId]); above.size > 0;) {
    const level = all.filter((member) => above.has(member.owner) && member.busId !== busId);
    if (level.length > 0) levels.unshift(level);
    above = new Set(level.map((member) => member.busId));
  }
  return levels;
}

export interface Standing {
  state: 'declared' | 'retired' | 'broken';
  owner: string | undefined;
}

/** Without `agent`, the spec is broken. */
export function standingOfSpec(agent: Agent | null | undefined, owner = agent?.owner?.text): Standing {
  return { state: !agent ? 'broken' : agent.desiredState === 'retired' ? 'retired' : 'declared', owner };
}

export interface OwnerProblem {
  kind: 'missing' | 'retired' | 'broken' | 'circle';
  /** The owner at fault. */
  busId: string;
  message: string;
}

/** Why an agent cannot work under this owner. `standingOf` gives undefined for a name that is not declared. */
export function ownerProblem(
  { busId: own, owner }: Owned,
  standingOf: (busId: string) => Standing | undefined,
): OwnerProblem | undefined {
  const chain = ownersAbove(own, (busId) => (busId === own ? owner : standingOf(busId)?.owner));
  const problem = (kind: OwnerProblem['kind'], busId: string, words: string): OwnerProblem => {
    const who = busId === owner ? `its owner ${owner}` : `${busId}, which is above its owner,`;
    return { kind, busId, message: `${who} ${words}` };
  };
  const retired = chain.find((busId) => busId !== own && standingOf(busId)?.state === 'retired');
  if (retired !== undefined) return problem('retired', retired, 'is retired');
  const names = [own, ...chain];
  if (new Set(names).size < names.length)
    return { kind: 'circle', busId: owner, message: `its owners run in a circle: ${names.join(', ')}` };
  for (const busId of chain) {
    const state = standingOf(busId)?.state;
    if (state === undefined) return problem('missing', busId, 'is not declared');
    if (state === 'broken') return problem('broken', busId, 'has no valid spec');
  }
  return undefined;
}

/** Puts each item below its owner. A tree stands where the first of its items stood. */
export function inTreeOrder<Item>(
  items: readonly Item[],
  describe: (item: Item) => { busId: string; owner: string | null | undefined },
): { item: Item; depth: number }[] {
  const described = items.map((item) => ({ item, ...describe(item) }));
  const owners = new Map(described.map(({ busId, owner }) => [busId, owner ?? undefined]));
  const ownerOf: OwnerOf = (busId) =>
    [owners.get(busId)].find((owner) => owner !== undefined && owners.has(owner));
  const places = new Map<string, number>();
  const placed = described.map(({ item, busId }, index) => {
    const names = [busId, ...ownersAbove(busId, ownerOf)];
    const path = new Set(names).size < names.length ? [busId] : names.reverse();
    for (const name of path) if (!places.has(name)) places.set(name, index);
    return { item, path: path.map((name) => places.get(name) ?? index) };
  });
  const compare = (a: number[], b: number[]): number =>
    a.map((place, index) => place - (b[index] ?? place)).find(Boolean) ?? a.length - b.length;
  return placed
    .sort((a, b) => compare(a.path, b.path))
    .map(({ item, path }) => ({ item, depth: path.length - 1 }));
}

/** What goes before a name in a list that is in that order. */
export function indentFor(depth: number): string {
  return depth === 0 ? '' : `${'  '.repeat(depth - 1)}↳ `;
}
