import { TenureError } from '../../../base/errors.js';
import { clusterOf } from '../../../cluster/load.js';
import { defineCommand } from '../command.js';
import { TIMEOUT_FLAG, UNPROVEN_FLAG } from '../flags.js';
import { describeKills, printRefusal, waitReporter } from '../format.js';
import { say, warn } from '../output.js';

export default defineCommand({
  summary: 'Move an agent of a cluster to another node, once nothing of it runs on the old one',
  operands: ['<id>'],
  flags: {
    to: { value: 'NODE', required: true, describe: "The node's name, or the start of its id" },
    'take-over': { describe: 'If the old node does not answer, take it to be gone for good' },
    'leave-behind': { describe: 'Move it although its conversation or unpushed work stays on the old node' },
    ...UNPROVEN_FLAG,
    ...TIMEOUT_FLAG,
  },

  run(args) {
    const cluster = clusterOf(args.site);
    if (!cluster) throw new TenureError('usage', 'Only an agent of a cluster can move; add --cluster.');
    return cluster.move({
      ...args.site,
      id: args.subject,
      to: args.text('to'),
      takeOver: args.has('take-over'),
      leaveBehind: args.has('leave-behind'),
      acceptUnproven: args.has('accept-unproven'),
      timeoutMs: args.durationMs('timeout'),
      onWaiting: waitReporter(args),
    });
  },

  print(result) {
    if (result.status === 'retirement-pending') return printRefusal(result);
    const { status, busId, from, node, isProven, leftBehind, signals } = result;
    if (status === 'unchanged') return say(`${busId} is already on ${node}`);
    if (!isProven) warn(`nothing shows that ${busId} has ended on ${from}, and its mail has stayed there`);
    result.unproven?.forEach(warn);
    for (const path of leftBehind) warn(`left behind on ${from}: ${path}`);
    say(`moved ${busId} ${from === null ? '' : `from ${from} `}to ${node}`, describeKills(signals));
  },
});
