import { shellCommand } from '../../base/text.js';
import { SPEC_FILE_NAME } from '../../spec/defaults.js';
import type { Conflict, SpecPlace } from '../lifecycle/conflict.js';
import type { RetirePending } from '../lifecycle/retire-result.js';
import { type Answer, unprovenOf } from '../lifecycle/unpublish-result.js';
import type { ApplyRow } from './result.js';

/* What a set may do to one agent, in a catalog or on a cluster. */

export interface Rules {
  set: string;
  prune: boolean;
  /** Bus ids. */
  adopt: ReadonlySet<string>;
}

/** An agent as it was found. */
export interface Standing {
  row: ApplyRow;
  /** The set that it belongs to, and each digest that the set may have left its spec with. */
  membership: { set: string; spec: readonly string[] } | undefined;
}

export function rowAsFound(place: SpecPlace, digest: string | null): ApplyRow {
  return { ...place, status: 'unchanged', beforeSha256: digest, afterSha256: digest, files: [] };
}

/** Whether the set may overwrite all of it, whoever wrote that. */
export function isFree({ adopt }: Rules, { busId, beforeSha256 }: ApplyRow): boolean {
  return beforeSha256 === null || adopt.has(busId);
}

/** The row of an agent that must be left alone, if it must. `isSame`: all its files are as the folder has them. */
export function refusePublish(
  rules: Rules,
  found: Standing,
  wantedSha256: string,
  isSame: () => boolean,
): ApplyRow | undefined {
  const { row, membership } = found;
  if (isFree(rules, row)) return undefined;
  if (membership?.set !== rules.set) {
    const owner = membership ? `the set ${membership.set}` : 'no set';
    const message = `It belongs to ${owner}, and is left alone. To take it into ${rules.set}, add: ${adoption(row)}`;
    return { ...row, status: !membership && isSame() ? 'unchanged' : 'generation-conflict', message };
  }
  return row.beforeSha256 === wantedSha256 || isAsLeft(rules, found) ? undefined : editedSince(rules, row);
}

export function editedSince({ set }: Rules, row: ApplyRow, file = specOf(row)): ApplyRow {
  const message = `${file} is not as the set ${set} left it. Copy it over its source to keep it or, to replace it, add: ${adoption(row)}`;
  return { ...row, status: 'generation-conflict', message };
}

/** The same for an agent that the folder no longer has. `removal` is the command that removes it all the same. */
export function refusePrune(rules: Rules, found: Standing, removal: string): ApplyRow | undefined {
  const { row } = found;
  if (!rules.prune)
    return { ...row, status: 'kept', message: 'The folder no longer has it. To remove it, add: --prune' };
  if (row.beforeSha256 === null || isAsLeft(rules, found)) return undefined;
  const message = `${specOf(row)} is not as the set ${rules.set} left it. To remove it all the same: ${removal}`;
  return { ...row, status: 'generation-conflict', message };
}

export function asRemoved(row: ApplyRow): ApplyRow {
  return { ...row, status: 'removed', afterSha256: null, files: [SPEC_FILE_NAME] };
}

/** How the last answer about a pruned agent changes its row. */
export function pruneOutcome(answer: Answer | Conflict | Omit<RetirePending, 'schema'>): Partial<ApplyRow> {
  if (answer.status === 'generation-conflict')
    return { status: answer.status, afterSha256: answer.actualSha256, message: answer.message };
  if ('message' in answer) return { status: answer.status, tasks: answer.tasks, message: answer.message };
  const { status, unproven, warnings } = answer;
  return {
    status,
    afterSha256: null,
    ...unprovenOf(unproven),
    ...(warnings && { message: warnings.join('; ') }),
  };
}

function isAsLeft({ set }: Rules, { row, membership }: Standing): boolean {
  return membership?.set === set && membership.spec.some((digest) => digest === row.beforeSha256);
}

function adoption({ busId }: ApplyRow): string {
  return shellCommand('--adopt', busId);
}

/** A cluster keeps it in no file that a user could open. */
function specOf({ node, path }: ApplyRow): string {
  return node === undefined ? path : 'Its spec';
}
