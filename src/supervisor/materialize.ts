import type { Site } from '../catalog/paths.js';
import { isSelected } from '../runtime/observe/selection.js';
import { prepareAgent } from './launch/gate.js';
import type { Run } from './once.js';
import { Outcome } from './reconcile/report.js';
import { reportCatalog } from './reconcile/spec-problems.js';

/** Renders the workspaces of the host's running agents, and launches nothing. */
export async function materialize(site: Site, { declarations, selection, onChange }: Run): Promise<void> {
  reportCatalog(site, declarations, selection).conditions.forEach(onChange);
  for (const busId of declarations.busIdsOn(site.host).filter((id) => isSelected(selection, id))) {
    const specStatus = declarations.specStatusOf(busId, site.host);
    if (specStatus.kind !== 'valid' || specStatus.agent.desiredState !== 'running') continue;
    const outcome = new Outcome(busId);
    const verdict = await prepareAgent({
      site,
      declarations,
      specStatus,
      onRender: (type, message) => outcome.did(type, null, message),
    });
    if ('hold' in verdict) outcome.held(null, verdict.hold);
    [...outcome.events, ...outcome.conditions].forEach(onChange);
  }
}
