import { composeContent } from './content.js';
import { expandOperand, type FileDirective, fileDirectives, type Sources, toEdit } from './operands.js';
import { isInside, realDestination, realWorkspace } from './paths.js';
import { orRefusal, Refusal } from './refusal.js';
import type { RenderProblem, RenderSubject, Target } from './types.js';

interface Claims {
  workspace: string;
  /** By real path. Worked out only for an agent whose workspace holds another's destination. */
  directives?: Map<string, FileDirective[]>;
}

const RIVALS_NAMED = 3;

/** Each agent of a pass is compared with all the others; this keeps that from asking the disk n² times. */
const claimsBySubject = new WeakMap<RenderSubject, Claims>();

/** A problem for each of `targets` that another agent wants otherwise. */
export function findConflicts(
  subject: RenderSubject,
  targets: Target[],
  others: RenderSubject[],
  sources: Sources,
): RenderProblem[] {
  const { busId } = subject.agent;
  return targets.flatMap((target) => {
    const rivals: string[] = [];
    for (const other of others) {
      const directives = other.agent.busId === busId ? undefined : directivesAt(other, target.path);
      if (!directives) continue;
      const edits = orRefusal(() => directives.map((directive) => toEdit(directive, other, sources)));
      // It may be running on what it wrote before, and nothing shows that the two agree.
      if (edits instanceof Refusal) rivals.push(`${other.agent.busId} (whose own render fails)`);
      else if (!canShare(target, { ...target, edits })) rivals.push(other.agent.busId);
      if (rivals.length === RIVALS_NAMED) break;
    }
    if (rivals.length === 0) return [];
    const cause = `${[busId, ...rivals].join(' and ')} want different content at ${target.path}`;
    const message = `${cause}; make them agree, or give each its own file or workspace.`;
    return { code: 'render-owner-conflict', message, at: target.at };
  });
}

/** A path that cannot be resolved cannot be written either, so it claims nothing; its own plan says why. */
function directivesAt(subject: RenderSubject, path: string): FileDirective[] | undefined {
  let claims = claimsBySubject.get(subject);
  if (!claims) {
    const workspace = orRefusal(() => realWorkspace(subject.workspace));
    claims = workspace instanceof Refusal ? { workspace: '/', directives: new Map() } : { workspace };
    claimsBySubject.set(subject, claims);
  }
  if (!isInside(claims.workspace, path)) return undefined;
  claims.directives ??= groupByDestination(subject, claims.workspace);
  return claims.directives.get(path);
}

function groupByDestination(subject: RenderSubject, workspace: string): Map<string, FileDirective[]> {
  const groups = new Map<string, FileDirective[]>();
  for (const directive of fileDirectives(subject)) {
    const path = orRefusal(() => realDestination(workspace, expandOperand(directive.destination, subject)));
    if (!(path instanceof Refusal)) groups.set(path, [...(groups.get(path) ?? []), directive]);
  }
  return groups;
}

/** Two agents can share a file if, whichever renders first, neither undoes the other's work. */
function canShare(a: Target, b: Target): boolean {
  if ([...a.edits, ...b.edits].every((edit) => edit.kind === 'ensure-line')) return true;
  const settles = (first: Target, second: Target): boolean => {
    const both = composeContent(second, composeContent(first));
    return composeContent(first, both).equals(both);
  };
  // A refusal here is one's JSON merge meeting the other's plain text.
  return orRefusal(() => settles(a, b) && settles(b, a)) === true;
}
