import { clusterOf } from '../../../cluster/load.js';
import { retire } from '../../../operations/lifecycle/retire.js';
import { editOptions } from '../arguments.js';
import { defineCommand } from '../command.js';
import { EDIT_FLAGS, REASON_FLAG, TIMEOUT_FLAG, UNPROVEN_FLAG } from '../flags.js';
import { describeKills, describeProof, printRefusal, waitReporter } from '../format.js';
import { say } from '../output.js';
import { printUnpublish } from './agent-unpublish.js';

export default defineCommand({
  summary: 'Declare an agent retired, and optionally end and unpublish it',
  operands: ['<id>'],
  flags: {
    wait: { describe: 'Stop its tasks, and return when none is left' },
    unpublish: { describe: 'Wait, then unpublish' },
    ...UNPROVEN_FLAG,
    ...TIMEOUT_FLAG,
    ...REASON_FLAG,
    ...EDIT_FLAGS,
  },

  run: (args) =>
    (clusterOf(args.site)?.retire ?? retire)({
      ...args.site,
      ...editOptions(args),
      reason: args.text('reason'),
      id: args.subject,
      wait: args.has('wait'),
      unpublish: args.has('unpublish'),
      acceptUnproven: args.has('accept-unproven'),
      timeoutMs: args.durationMs('timeout'),
      onWaiting: waitReporter(args),
    }),

  print(result) {
    if (result.schema === 'tenure.agent-unpublish.v1') return printUnpublish(result);
    if ('message' in result) return printRefusal(result);
    const ending =
      result.status === 'retired' ? 'its tasks were not waited for' : describeProof('it', result);
    say(`retired ${result.busId}, sha256 ${result.sha256}; ${ending}`, describeKills(result.signals));
  },
});
