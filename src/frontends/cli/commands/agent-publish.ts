import { describeIssue } from '../../../catalog/declarations.js';
import { clusterOf } from '../../../cluster/load.js';
import { publish } from '../../../operations/lifecycle/publish.js';
import { describeSuccession } from '../../../supervisor/mail/succession.js';
import { defineCommand } from '../command.js';
import { INPUT_FLAGS, LOCK_FLAG } from '../flags.js';
import { printRefusal } from '../format.js';
import { say, warn } from '../output.js';

export default defineCommand({
  summary: "Write an agent's spec into its seat, by compare-and-swap",
  flags: {
    ...INPUT_FLAGS,
    'expect-absent': { describe: 'Only if the seat holds no spec' },
    'expect-sha256': { value: 'HEX', describe: 'Only over the spec with this digest' },
    'input-sha256': { value: 'HEX', describe: 'Only if the input has this digest' },
    ...LOCK_FLAG,
  },

  run: (args) =>
    (clusterOf(args.site)?.publish ?? publish)({
      ...args.site,
      specFile: args.text('spec'),
      bundle: args.text('bundle'),
      expectAbsent: args.has('expect-absent'),
      expectSha256: args.text('expect-sha256'),
      inputSha256: args.text('input-sha256'),
      lockTimeoutMs: args.durationMs('lock-timeout'),
    }),

  print(result) {
    if (result.status === 'generation-conflict') return printRefusal(result);
    for (const warning of result.warnings) warn(describeIssue(warning.path, warning));
    if (result.previous) warn(`${result.busId}: ${describeSuccession(result.previous)}`);
    say(
      `${result.status} ${result.busId}${result.node ? ` on ${result.node}` : ''}, sha256 ${result.afterSha256}`,
    );
  },
});
