import type { ErrorCode } from '../../base/errors.js';
import { type Failure, toFailure, type OnNode } from '../../base/result.js';
import { compareText } from '../../base/text.js';
import type { SpecIssue } from '../../catalog/issue.js';
import type { TaskState } from '../../runtime/observe/proof.js';
import { throwIfCutShort } from '../lifecycle/cut-short.js';
import type { ProofFailure } from '../lifecycle/unpublish-result.js';
import type { WithRows } from '../teams/rows.js';

/** What became of one agent or, in a dry run, what would. */
export interface ApplyRow extends OnNode, WithRows {
  busId: string;
  /** Of its spec in the catalog. */
  path: string;
  /** `kept`: the folder no longer has it, and pruning was not asked for. */
  status:
    'published' | 'unchanged' | 'removed' | 'kept' | 'generation-conflict' | 'retirement-pending' | 'error';
  /** Null where the seat holds no spec. */
  beforeSha256: string | null;
  afterSha256: string | null;
  /** The files that were written or removed, relative to the seat. */
  files: string[];
  /** Only in a dry run: a unified diff of those files. */
  diff?: string;
  /** What is left of an agent whose retirement is pending. */
  tasks?: TaskState[];
  /** As in the result of unpublish. */
  unproven?: string[];
  code?: ErrorCode;
  message?: string;
}

export interface Applied {
  schema: 'tenure.apply.v1';
  /** The worst of the rows. */
  status: 'ok' | 'failed' | 'generation-conflict' | 'retirement-pending';
  set: string;
  dryRun: boolean;
  agents: ApplyRow[];
  warnings: SpecIssue[];
}

export interface ApplyFailure extends Failure<'tenure.apply.v1'> {
  /** Only with the code `aborted`: what had become of each agent by then. */
  agents?: ApplyRow[];
}

export type ApplyResult = Applied | ApplyFailure;

export function toApplied(
  { set, dryRun = false }: { set: string; dryRun?: boolean },
  rows: ApplyRow[],
  warnings: SpecIssue[],
): Omit<Applied, 'schema'> {
  const agents = rows.toSorted((a, b) => compareText(a.busId, b.busId));
  throwIfCutShort(agents);
  return { status: worstOf(agents), set, dryRun, agents, warnings };
}

export function withNote(row: ApplyRow, notes: Map<string | null, string>): ApplyRow {
  const message = notes.get(row.busId);
  return message === undefined ? row : { ...row, message };
}

/** An error is worse than a conflict, which needs a decision, and that is worse than what only needs more time. */
function worstOf(rows: ApplyRow[]): Applied['status'] {
  const has = (wanted: ApplyRow['status']): boolean => rows.some(({ status }) => status === wanted);
  if (has('error')) return 'failed';
  return (['generation-conflict', 'retirement-pending'] as const).find(has) ?? 'ok';
}

export function failedRow(row: ApplyRow, error: unknown): ApplyRow {
  const { code, message, unproven }: ProofFailure<''> = toFailure('', error);
  return { ...row, status: 'error', code, message, ...(unproven && { unproven }) };
}
