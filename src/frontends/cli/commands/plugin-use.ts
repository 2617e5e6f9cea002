import { refuseLostHooks } from '../../../operations/plugins/hook-guard.js';
import { withHookWarnings } from '../../../operations/plugins/hook-warnings.js';
import { usePlugin } from '../../../supervisor/plugins/use.js';
import { defineCommand } from '../command.js';
import { LOCK_FLAG } from '../flags.js';
import { say, warn } from '../output.js';

export default defineCommand({
  summary: 'Roll a plugin back or forward to a generation, by its id or label',
  operands: ['<name>', '<generation>'],
  flags: { force: { describe: 'Even if that takes a hook from a running agent' }, ...LOCK_FLAG },

  run: (args) =>
    usePlugin({
      ...args.site,
      name: args.subject,
      generation: args.operands[1] ?? '',
      beforeSwitch: args.has('force') ? undefined : refuseLostHooks,
      lockTimeoutMs: args.durationMs('lock-timeout'),
    }).then((result) => withHookWarnings(args.site, result)),

  print({ status, name, generation, warnings }) {
    if (status === 'unchanged') say(`unchanged: ${name} is at generation ${generation} already`);
    else say(`switched ${name} to generation ${generation}; running tasks keep theirs until they restart`);
    warnings.forEach(warn);
  },
});
