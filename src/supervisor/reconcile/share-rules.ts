import { TenureError } from '../../base/errors.js';
import { forgetOwner, noteOwner } from '../../catalog/owner-notes.js';
import { withTerminal } from '../../runtime/link.js';
import type { ObservedAgent } from '../../runtime/observe/observation.js';
import { writeRules } from '../../runtime/rules.js';

const KEEPER_ANSWERS_MS = 3000;

/** Brings what the agent's keepers know of its spec up to date, and the note of its owner. Throws if it cannot be stored. */
export async function shareRules(observed: ObservedAgent): Promise<void> {
  const { site, busId, specStatus, launches, foreign, unknown } = observed;
  if (specStatus.kind !== 'valid' || foreign !== null || unknown !== null) return;
  const { owner, desiredState } = specStatus.agent;
  // Not from a retired spec, which may have been unpublished since it was read.
  if (owner && desiredState !== 'retired') noteOwner(site, busId, owner.text, false);
  else if (!owner) forgetOwner(site, busId);
  if (!writeRules(site, specStatus.agent)) return;
  const told = launches
    .filter(({ state, record }) => state === 'running' && record.claim?.kind === 'pty')
    .map(({ record: { runtimeId } }) =>
      withTerminal({ site, busId, runtimeId }, (link) => link.ask('queue', {}, KEEPER_ANSWERS_MS)).catch(
        (error) => {
          // A keeper also reads them in each turn.
          if (!(error instanceof TenureError)) throw error;
        },
      ),
    );
  // `up --once` would end before they are told.
  await Promise.all(told);
}
