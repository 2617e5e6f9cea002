import { loadBundle } from '../../base/build-info.js';
import { USER_TERMINAL } from '../../operations/table/common-fields.js';
import { defineOperation } from '../../operations/table/operation.js';
import { Actions } from './actions.js';
import type * as Dashboard from './top.js';

export default defineOperation({
  summary: 'Watch all agents live, those who need you first, and prompt, answer or stop them',
  effect: 'writes',
  onCluster: 'at-caller',
  input: USER_TERMINAL,
  async run({ input = process.stdin, output = process.stdout }, context): Promise<Dashboard.TopResult> {
    // Made here, since the dashboard's bundle has no table.
    const actions = await Actions.open(context);
    return loadBundle<typeof Dashboard>('dashboard').top({ input, output }, actions, context);
  },
});
