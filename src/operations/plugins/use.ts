import { refuseLostHooks } from './hook-guard.js';
import { withHookWarnings } from './hook-warnings.js';
import { LOCK_TIMEOUT } from '../table/common-fields.js';
import { operand, required, toggle } from '../table/fields.js';
import { flat } from '../table/flat.js';
import { defineOperation } from '../table/operation.js';
import { usePlugin, type PluginUseResult } from '../../supervisor/plugins/use.js';

export default defineOperation({
  summary: 'Roll a plugin back or forward to a generation, by its id or label',
  effect: 'writes',
  onCluster: 'local-only',
  input: {
    name: required(operand('<name>', 'The plugin')),
    generation: required(operand('<generation>', 'Its id, the start of its id, or its label')),
    force: toggle('Even if that takes a hook from a running agent'),
    lockTimeoutMs: LOCK_TIMEOUT,
  },
  run: async (input, context): Promise<PluginUseResult> =>
    withHookWarnings(
      context.site,
      await usePlugin(flat({ ...input, beforeSwitch: input.force ? undefined : refuseLostHooks }, context)),
    ),
});
