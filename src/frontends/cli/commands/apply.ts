import { describeIssue } from '../../../catalog/declarations.js';
import { clusterOf } from '../../../cluster/load.js';
import { apply } from '../../../operations/apply/apply.js';
import type { ApplyRow } from '../../../operations/apply/result.js';
import { defineCommand } from '../command.js';
import { LOCK_FLAG, UNPROVEN_FLAG } from '../flags.js';
import { waitReporter, warnOfAccepted } from '../format.js';
import { type Colour, printTable, say, sayText, warn } from '../output.js';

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

export default defineCommand({
  summary: 'Make a set of agents match a folder of specs',
  operands: ['<dir>'],
  flags: {
    set: { value: 'NAME', required: true, describe: "The name that the folder's agents are published under" },
    prune: { describe: "Retire and unpublish the set's agents that the folder no longer has" },
    'allow-empty': { describe: 'Prune even if the folder has no agent' },
    adopt: {
      value: 'ID',
      repeats: true,
      describe: 'Take this agent into the set, whoever wrote or changed it',
    },
    'dry-run': { describe: 'Show a diff and change nothing' },
    timeout: { value: 'TIME', describe: 'How long to wait for each pruned agent to end (default: 60s)' },
    ...UNPROVEN_FLAG,
    ...LOCK_FLAG,
  },

  run: (args) =>
    (clusterOf(args.site)?.apply ?? apply)({
      ...args.site,
      dir: args.subject,
      set: args.text('set'),
      prune: args.has('prune'),
      allowEmpty: args.has('allow-empty'),
      adopt: args.list('adopt'),
      acceptUnproven: args.has('accept-unproven'),
      dryRun: args.has('dry-run'),
      timeoutMs: args.durationMs('timeout'),
      lockTimeoutMs: args.durationMs('lock-timeout'),
      onWaiting: waitReporter(args),
    }),

  print({ agents, warnings, dryRun, set }) {
    for (const warning of warnings) warn(describeIssue(warning.path, warning));
    for (const { diff, status, unproven } of agents) {
      if (diff) sayText(diff);
      if (status !== 'error') warnOfAccepted(unproven);
    }
    printTable(
      null,
      agents.map((row) => [{ text: row.status, colour: COLOURS[row.status] }, row.busId, detailOf(row)]),
    );
    if (agents.length === 0) say(`the set ${set} has no agents`);
    if (dryRun) say({ text: 'dry run: nothing was changed', colour: 'dim' });
  },
});
