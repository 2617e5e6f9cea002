import { type ErrorCode, TenureError } from '../../base/errors.js';

/** An operation with a row for each agent ends with `aborted` like any other, and keeps the rows. */
export function throwIfCutShort(agents: { code?: ErrorCode; message?: string }[]): void {
  const row = agents.find(({ code }) => code === 'aborted');
  if (row) throw new TenureError('aborted', row.message ?? 'The wait was aborted.', { agents });
}
