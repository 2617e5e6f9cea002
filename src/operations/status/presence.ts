import { TenureError } from '../../base/errors.js';
import {
  type Presence,
  readPresence,
  SETTABLE_PRESENCES,
  statusPath,
  writePresence,
} from '../../catalog/presence.js';
import { openSite } from '../../catalog/site.js';
import { discover } from '../../runtime/observe/discover.js';
import { requireAgent } from '../../runtime/observe/lookup.js';
import { clearSeat } from '../../supervisor/mail/succession.js';
import { ACTOR } from '../table/common-fields.js';
import { choice, INTERNAL, operand } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';

export interface AgentStatus {
  /** The agent's presence, as in the rows of `ls`. */
  status: Presence;
  busId: string;
  path: string;
}

export default defineOperation({
  summary: 'Read or set whether an agent says that it is available, busy or away',
  effect: 'writes',
  onCluster: 'local-only',
  input: {
    id: operand('[id]', 'The agent (default: --as, else $ST_AGENT)'),
    as: ACTOR,
    set: choice('WORD', SETTABLE_PRESENCES, 'Change it to this'),
    ifUnrecognised: choice('WORD', ['offline'], 'As st2 does, read a damaged file as this', INTERNAL),
  },

  /** Reads or sets the one word by which an agent says whether it can take work. */
  async run(input, { site, environment }): Promise<AgentStatus> {
    const name = input.id ?? input.as ?? (environment.ST_AGENT || undefined);
    if (name === undefined)
      throw new TenureError('usage', 'Name an agent; $ST_AGENT is set only inside one.');
    const declarations = await discover(openSite(site));
    const id = requireAgent(declarations, name);
    clearSeat(declarations, id);
    const path = statusPath(declarations, id);
    if (input.set !== undefined) writePresence(path, input.set);
    return { status: input.set ?? readPresence(path, input.ifUnrecognised), busId: id.busId, path };
  },
});
