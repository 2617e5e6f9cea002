import { type ErrorCode, TenureError } from '../../base/errors.js';
import { toFailure } from '../../base/result.js';

/** What a retirement has come to for one agent of a tree. */
export interface TreeRow {
  busId: string;
  status:
    | 'retired'
    | 'retirement-complete'
    | 'removed'
    | 'unchanged'
    | 'retirement-pending'
    | 'generation-conflict'
    | 'failed';
  /** Only if it `failed`. */
  code?: ErrorCode;
  /** Only if it has not come as far as was asked. */
  message?: string;
  /** The doubts that were accepted. */
  unproven?: string[];
}

export interface WithRows {
  /** Only if it owns others: a row for each, leaves first. An answer about the owner alone ends with its own. */
  agents?: TreeRow[];
}

export interface Answer extends Omit<TreeRow, 'busId' | 'status'> {
  status: TreeRow['status'] | 'error';
}

export function toRow(busId: string, { status, code, message, unproven }: Answer): TreeRow {
  return {
    busId,
    status: status === 'error' ? 'failed' : status,
    ...(code && { code }),
    ...(message !== undefined && { message }),
    ...(unproven && status !== 'error' && { unproven }),
  };
}

/** A failure of one agent stops no other. */
export async function attempt(busId: string, work: () => Promise<Answer>): Promise<TreeRow> {
  return toRow(busId, await work().catch((error) => toFailure('', error)));
}

/** The answer about an owner, which claims no more than is so for all below it. */
export function withRows<Own extends Answer>(busId: string, own: Own, below: TreeRow[]): Own & WithRows {
  if (below.length === 0) return own;
  const agents = [...below, toRow(busId, own)];
  const left = below.filter(({ message }) => message !== undefined);
  const causes = left.map((row) => `${row.busId}: ${row.message}`).join(' ');
  // An owner's unpublish has found for itself that none is left.
  if (left.length === 0 || own.status === 'removed' || own.status === 'unchanged') return { ...own, agents };
  // The advice of a refused unpublish is the command that has just run.
  const ownCause = 'owned' in own ? `${busId} waits for those below it.` : own.message;
  if (ownCause !== undefined) return { ...own, agents, message: `${ownCause} ${causes}` };
  const message = `${busId} is retired, but not all below it have followed. ${causes}`;
  const failed = left.find(({ code }) => code);
  if (failed?.code) throw new TenureError(failed.code, message, { busId, agents });
  return { ...own, agents, status: 'retirement-pending', message };
}
