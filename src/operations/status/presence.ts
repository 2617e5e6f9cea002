import { TenureError } from '../../base/errors.js';
import { asResult, type Failure } from '../../base/result.js';
import { discover } from '../../runtime/observe/discover.js';
import {
  type Presence,
  readPresence,
  type SettablePresence,
  statusPath,
  writePresence,
} from '../../catalog/presence.js';
import { openSite, type SiteOptions } from '../../catalog/site.js';
import { clearSeat } from '../../supervisor/mail/succession.js';
import { requireAgent } from '../../runtime/observe/lookup.js';
import { SETTABLE_PRESENCES } from '../../catalog/presence.js';
import { ACTOR } from '../table/common-fields.js';
import { choice, operand } from '../table/fields.js';
import { flat } from '../table/flat.js';
import { defineOperation } from '../table/operation.js';

export interface StatusOptions extends SiteOptions {
  id?: string | undefined;
  set?: SettablePresence | undefined;
  ifUnrecognised?: Presence;
}

export interface AgentStatus {
  schema: 'tenure.status.v1';
  /** The agent's presence, as in the rows of `ls`. */
  status: Presence;
  busId: string;
  path: string;
}

export type StatusResult = AgentStatus | Failure<'tenure.status.v1'>;

/** Reads or sets the one word by which an agent says whether it can take work. */
export function status(options: StatusOptions): Promise<StatusResult> {
  return asResult('tenure.status.v1', async () => {
    const name = options.id ?? (process.env.ST_AGENT || undefined);
    if (name === undefined)
      throw new TenureError('usage', 'Name an agent; $ST_AGENT is set only inside one.');
    const declarations = await discover(openSite(options));
    const id = requireAgent(declarations, name);
    clearSeat(declarations, id);
    const path = statusPath(declarations, id);
    if (options.set !== undefined) writePresence(path, options.set);
    return { status: options.set ?? readPresence(path, options.ifUnrecognised), busId: id.busId, path };
  });
}

export default defineOperation({
  summary: "Read or set an agent's presence (default: $ST_AGENT)",
  effect: 'writes',
  onCluster: 'local-only',
  input: {
    id: operand('[id]', 'The agent (default: the actor)'),
    as: ACTOR,
    set: choice('WORD', SETTABLE_PRESENCES, 'Set it'),
    ifUnrecognised: choice('WORD', ['offline'], 'As st2 does, read a damaged file as this', { flag: null }),
  },
  run: (input, context) => status(flat({ ...input, id: input.id ?? input.as }, context)),
});
