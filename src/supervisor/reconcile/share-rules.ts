import { TenureError } from '../../base/errors.js';
import { withTerminal } from '../../runtime/link.js';
import type { ObservedAgent } from '../../runtime/observe/observation.js';
import { writeRules } from '../../runtime/rules.js';

/** Brings what the agent's keepers know of its spec up to date. Throws if it cannot be stored. */
export function shareRules({ site, busId, specStatus, launches, foreign, unknown }: ObservedAgent): void {
  if (specStatus.kind !== 'valid' || foreign !== null || unknown !== null) return;
  if (!writeRules(site, specStatus.agent)) return;
  for (const { state, record } of launches)
    if (state === 'running' && record.claim?.kind === 'pty')
      withTerminal({ site, busId, runtimeId: record.runtimeId }, (link) => link.ask('queue', {})).catch(
        (error) => {
          // A keeper also reads them at each turn.
          if (!(error instanceof TenureError)) throw error;
        },
      );
}
