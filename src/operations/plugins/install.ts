import { refuseLostHooks } from './hook-guard.js';
import { withHookWarnings } from './hook-warnings.js';
import { LOCK_TIMEOUT } from '../table/common-fields.js';
import { operand, required, text, toggle } from '../table/fields.js';
import { flat } from '../table/flat.js';
import { defineOperation } from '../table/operation.js';
import { installPlugin, type PluginInstallResult } from '../../supervisor/plugins/install.js';

export default defineOperation({
  summary: "Copy a folder into the store as a plugin's current generation",
  effect: 'writes',
  onCluster: 'local-only',
  input: {
    folder: required(operand('<DIR>', 'The folder to copy')),
    name: required(text('NAME', 'The name that specs use for it')),
    version: text('LABEL', 'A label for this generation'),
    force: toggle('Even if that takes a hook from a running agent'),
    lockTimeoutMs: LOCK_TIMEOUT,
  },
  run: async (input, context): Promise<PluginInstallResult> =>
    withHookWarnings(
      context.site,
      await installPlugin(
        flat({ ...input, beforeSwitch: input.force ? undefined : refuseLostHooks }, context),
      ),
    ),
});
