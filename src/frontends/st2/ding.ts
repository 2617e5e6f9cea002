import { TenureError } from '../../base/errors.js';
import { ACTOR } from '../../operations/table/common-fields.js';
import { count, operand, text } from '../../operations/table/fields.js';
import { defineOperation } from '../../operations/table/operation.js';
import { ding } from '../../supervisor/ding/by-hand.js';
import { actorOf } from '../../supervisor/mail/addresses.js';
import { defineCommand } from '../cli/command.js';
import { untilInterrupted } from '../cli/format.js';
import { warn } from '../cli/output.js';

const operation = defineOperation({
  summary: "Announce an agent's mail in a terminal, until that has gone",
  effect: 'writes',
  onCluster: 'local-only',
  input: {
    session: operand('[SESSION]', "A task (default: the actor's terminal)"),
    as: ACTOR,
    identity: text('ID', 'Whose mail (default: $ST_AGENT)'),
    intervalMs: count('How often to check the terminal (default: 1000)', { value: 'MS' }),
  },
  run({ session, as, identity, intervalMs = 1000 }, { site, environment, signal }) {
    const actor = actorOf({ as: identity ?? as }, environment);
    return ding({ site, actor, session, intervalMs, signal, onFailure: warn });
  },
});

export default defineCommand(operation, {
  prepare({ intervalMs }) {
    if (intervalMs === 0) throw new TenureError('usage', '--interval must be more than zero.');
    return { signal: untilInterrupted() };
  },
  print: () => undefined,
});
