import { refuseLostHooks } from '../../../operations/plugins/hook-guard.js';
import { withHookWarnings } from '../../../operations/plugins/hook-warnings.js';
import { installPlugin } from '../../../supervisor/plugins/install.js';
import { defineCommand } from '../command.js';
import { LOCK_FLAG } from '../flags.js';
import { say, warn } from '../output.js';

export default defineCommand({
  summary: "Copy a folder into the store as a plugin's current generation",
  operands: ['<DIR>'],
  flags: {
    name: { value: 'NAME', describe: 'The name that specs use for it', required: true },
    version: { value: 'LABEL', describe: 'A label for this generation' },
    force: { describe: 'Even if that takes a hook from a running agent' },
    ...LOCK_FLAG,
  },

  run: (args) =>
    installPlugin({
      ...args.site,
      folder: args.subject,
      name: args.text('name'),
      version: args.text('version'),
      beforeSwitch: args.has('force') ? undefined : refuseLostHooks,
      lockTimeoutMs: args.durationMs('lock-timeout'),
    }).then((result) => withHookWarnings(args.site, result)),

  print({ status, name, generation, previousGeneration, warnings }, args) {
    const label = args.text('version');
    const replaces = status === 'installed' && previousGeneration !== null;
    if (status === 'unchanged')
      say(
        `unchanged: ${name} is at generation ${generation} already`,
        label === undefined ? '' : `; its label is ${label}`,
      );
    else
      say(
        `${status} ${name}, generation ${generation}`,
        replaces ? '; running tasks keep theirs until they restart' : '',
      );
    warnings.forEach(warn);
  },
});
