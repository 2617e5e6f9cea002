import { describeIssue } from '../../../catalog/declarations.js';
import operation from '../../../operations/apply/apply.js';
import type { ApplyRow } from '../../../operations/apply/result.js';
import { defineCommand } from '../command.js';
import { warnOfAccepted } from '../format.js';
import { type Cell, type Colour, printTable, say, sayText, warn } from '../output.js';

const COLOURS: Record<ApplyRow['status'], Colour> = {
  published: 'green',
  removed: 'green',
  unchanged: 'dim',
  kept: 'yellow',
  'retirement-pending': 'yellow',
  'generation-conflict': 'red',
  error: 'red',
};

function detailOf({ status, beforeSha256, files, code, message, node }: ApplyRow): string {
  if (message !== undefined) return code ? `${code}: ${message}` : message;
  if (status !== 'published') return '';
  return beforeSha256 === null ? `new${node ? `, on ${node}` : ''}` : files.join(', ');
}

export default defineCommand(operation, {
  print({ agents, warnings, dryRun, set }) {
    for (const warning of warnings) warn(describeIssue(warning.path, warning));
    for (const { diff, status, unproven } of agents) {
      if (diff) sayText(diff);
      if (status !== 'error') warnOfAccepted(unproven);
    }
    printTable(
      null,
      agents.flatMap((row): Cell[][] => [
        ...(row.agents ?? []).map(({ status, busId, message }) => [
          status,
          busId,
          message ?? `it belonged to ${row.busId}`,
        ]),
        [{ text: row.status, colour: COLOURS[row.status] }, row.busId, detailOf(row)],
      ]),
    );
    if (agents.length === 0) say(`the set ${set} has no agents`);
    if (dryRun) say({ text: 'dry run: nothing was changed', colour: 'dim' });
  },
});
