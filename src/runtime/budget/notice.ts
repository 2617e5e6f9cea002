import fs from 'node:fs';
import { bestEffort, errnoOf, errorOf } from '../../base/errors.js';
import { recordEvent } from '../../catalog/journal.js';
import { ensureHostFolder, hostPath, identityOf, type Site } from '../../catalog/paths.js';
import type { BudgetStanding } from './standing.js';

/* An empty file says that the journal has been told, so that neither a second task nor a new launch tells it again. */

function markPath(site: Site, busId: string): string {
  return hostPath(site, 'over-budget', identityOf(site, busId));
}

export function noteOverBudget(site: Site, busId: string, runtimeId: string, standing: BudgetStanding): void {
  const failure = errorOf(() => {
    ensureHostFolder(site, 'over-budget');
    fs.writeFileSync(markPath(site, busId), '', { flag: 'wx', mode: 0o600 });
  });
  if (errnoOf(failure) === 'EEXIST') return;
  const { tokens, perMs, spent, roomAt, message } = standing;
  const details = { code: 'over-budget', tokens, perMs, spent, roomAt };
  recordEvent(site, { type: 'budget', agent: busId, runtimeId, message: message ?? '', details });
}

export function noteRoom(site: Site, busId: string): void {
  bestEffort(() => fs.unlinkSync(markPath(site, busId)));
}
