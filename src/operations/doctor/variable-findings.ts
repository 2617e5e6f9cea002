import type { Site } from '../../catalog/paths.js';
import { commandFor } from '../../catalog/site.js';
import { variableIssues } from '../../supervisor/launch/variable-issues.js';
import type { ObservedAgent } from '../../runtime/observe/observation.js';
import { taskRows } from '../status/task-rows.js';
import { type Finding, warning } from './findings.js';

/** An unset name that would hold the agent's next launch. `launchers` is the site as its supervisor sees it. */
export function variableFindings(launchers: Site, observed: ObservedAgent): Finding[] {
  const { site, busId, specStatus } = observed;
  if (specStatus.kind !== 'valid') return [];
  const issues = variableIssues(launchers, specStatus.agent, specStatus.path).filter(
    ({ code }) => code === 'unset-variable',
  );
  // A hold that has come about is reported already.
  if (issues.length === 0 || taskRows(observed).some(({ hold }) => hold?.code === 'unset-variable'))
    return [];
  return issues.map(({ message }) => warning('unset-variable', busId, message, commandFor(site, 'validate')));
}
