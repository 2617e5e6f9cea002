import { remembered } from '../../base/memory.js';
import { composeContent } from './content.js';
import type { Sources } from './operands.js';
import { orRefusal } from './refusal.js';
import { type Claim, Claims, isUnchanged, type Party, SharedFile } from './shared-file.js';
import type { RenderProblem, RenderSubject, Target } from './types.js';

interface Index {
  claims: Claims;
  files: Map<string, SharedFile>;
}

const RIVALS_NAMED = 3;

/** All the agents of a pass bring the same list, so it is indexed once. */
const indexes = new WeakMap<readonly RenderSubject[], Index>();

function indexOf(claimants: readonly RenderSubject[]): Index {
  return remembered(indexes, claimants, () => ({ claims: new Claims(claimants), files: new Map() }));
}

export function sharedFileAt(
  path: string,
  claimants: readonly RenderSubject[],
  sources: Sources,
): SharedFile {
  const { claims, files } = indexOf(claimants);
  return remembered(files, path, () => new SharedFile(claims.at(path), sources));
}

/** A problem for each of `targets` that another agent wants otherwise. */
export function findConflicts(
  { agent: { busId } }: RenderSubject,
  targets: Target[],
  claimants: readonly RenderSubject[],
  sources: Sources,
): RenderProblem[] {
  return targets.flatMap((target) => {
    const search = (): [Party, Claim][] =>
      findRivals(busId, target, sharedFileAt(target.path, claimants, sources));
    let rivals = search();
    if (!rivals.every(([party, claim]) => isUnchanged(party, claim, sources))) {
      indexOf(claimants).files.delete(target.path);
      rivals = search();
    }
    if (rivals.length === 0) return [];
    const names = rivals.map(
      ([{ edits }, { subject }]) => subject.agent.busId + (edits ? '' : ' (whose own render fails)'),
    );
    const cause = `${[busId, ...names].join(' and ')} want different content at ${target.path}`;
    const message = `${cause}; make them agree, or give each its own file or workspace.`;
    return { code: 'render-owner-conflict', message, at: target.at };
  });
}

function findRivals(busId: string, { path, edits, at }: Target, file: SharedFile): [Party, Claim][] {
  const rivals: [Party, Claim][] = [];
  for (const party of file.suspectsOf(edits)) {
    // One whose render fails may be running on what it wrote before, and nothing shows that the two agree.
    if (party.edits && canShare({ path, edits, at }, { path, edits: party.edits, at })) continue;
    for (const claim of party.claims)
      if (claim.subject.agent.busId !== busId && rivals.push([party, claim]) === RIVALS_NAMED) return rivals;
  }
  return rivals;
}

/** Two agents can share a file if, whichever renders first, neither undoes the other's work. */
function canShare(a: Target, b: Target): boolean {
  const settles = (first: Target, second: Target): boolean => {
    const both = composeContent(second, composeContent(first));
    return composeContent(first, both).equals(both);
  };
  // A refusal here is one's JSON merge meeting the other's plain text.
  return orRefusal(() => settles(a, b) && settles(b, a)) === true;
}
