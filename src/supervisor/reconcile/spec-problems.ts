import { shellCommand } from '../../base/text.js';
import {
  allIssues,
  type Declarations,
  describeIssue,
  errorsIn,
  type SpecFile,
} from '../../catalog/declarations.js';
import type { Site } from '../../catalog/paths.js';
import { commandFor } from '../../catalog/site.js';
import { isSelected, selectedAgents, type Selection } from '../../runtime/observe/selection.js';
import { lacksTerminalForDing } from '../ding/terminal.js';
import { Outcome } from './report.js';

/** What `up` has to say about the specs themselves. */
export function reportCatalog(site: Site, declarations: Declarations, selection: Selection): Outcome {
  const outcome = new Outcome(null);
  const isWholeHost = !selectedAgents(selection);
  if (isWholeHost)
    for (const { message } of declarations.unreadableFolders) outcome.found('failed', null, message, true);

  const concernsUs = ({ nodes, impliedId }: SpecFile): boolean =>
    (nodes.length > 0 ? nodes.map((node) => node.id) : [impliedId]).some((id) =>
      id === null ? isWholeHost : id.host === site.host && isSelected(selection, id.busId),
    );
  for (const file of declarations.files) {
    const errors = errorsIn(allIssues(file));
    if (errors.length > 0 && concernsUs(file))
      for (const error of errors) outcome.found('failed', null, describeIssue(file.path, error), true);
  }

  const busIds = declarations.busIdsOn(site.host);
  for (const busId of busIds.filter((id) => isSelected(selection, id))) {
    const specStatus = declarations.specStatusOf(busId, site.host);
    if (specStatus.kind === 'duplicated') outcome.found('failed', null, specStatus.message, true);
    if (specStatus.kind === 'valid' && lacksTerminalForDing(specStatus.agent))
      outcome.found('note', null, `${busId} declares ding, but has no terminal to announce its mail in`);
  }
  if (busIds.length === 0 && isWholeHost) outcome.found('note', null, describeEmptyHost(site, declarations));
  return outcome;
}

function describeEmptyHost(site: Site, declarations: Declarations): string {
  const hosts = [...new Set(declarations.all.map(({ host }) => host))].sort();
  const advice =
    hosts.length > 0
      ? `these would run something: ${hosts.map((host) => shellCommand('--host', host)).join(', ')}`
      : `to start one: ${commandFor(site, 'new', 'NAME', 'TASK')}`;
  return `no agent is declared for ${site.host}; ${advice}`;
}
