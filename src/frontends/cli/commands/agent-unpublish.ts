import { clusterOf } from '../../../cluster/load.js';
import { unpublish } from '../../../operations/lifecycle/unpublish.js';
import type { Unpublished, UnpublishRefused } from '../../../operations/lifecycle/unpublish-result.js';
import { defineCommand } from '../command.js';
import { LOCK_FLAG, UNPROVEN_FLAG } from '../flags.js';
import { describeKills, describeProof, printRefusal } from '../format.js';
import { say, warn } from '../output.js';

export function printUnpublish(result: Unpublished | UnpublishRefused): void {
  if ('message' in result) return printRefusal(result);
  const done =
    result.status === 'removed' ? `removed ${result.path}` : `unchanged: ${result.path} is already gone`;
  result.warnings?.forEach(warn);
  say(`${done}; ${describeProof(result.busId, result)}`, describeKills(result.signals ?? []));
}

export default defineCommand({
  summary: "Remove a retired agent's spec, once nothing of it runs",
  operands: ['<host.identity>'],
  flags: {
    'expect-sha256': { value: 'HEX', describe: 'The digest of the retired spec', required: true },
    'require-retirement-complete': { describe: 'Always so; the flag only spells it out' },
    ...UNPROVEN_FLAG,
    ...LOCK_FLAG,
  },

  run: (args) =>
    (clusterOf(args.site)?.unpublish ?? unpublish)({
      ...args.site,
      id: args.subject,
      expectSha256: args.text('expect-sha256'),
      acceptUnproven: args.has('accept-unproven'),
      lockTimeoutMs: args.durationMs('lock-timeout'),
    }),

  print: printUnpublish,
});
