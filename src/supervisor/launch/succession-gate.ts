import { errnoOf, messageOf, TenureError } from '../../base/errors.js';
import type { Declarations } from '../../catalog/declarations.js';
import { clearSeat, describeSuccession } from '../mail/succession.js';
import type { GateHold } from '../../runtime/observe/hold.js';
import type { Agent } from '../../spec/types.js';
import type { RenderListener } from './rendering.js';

/** No agent starts among the mail and context of an earlier one. A dry run moves nothing. */
export function holdForPredecessor(
  declarations: Declarations,
  agent: Agent,
  onRender: RenderListener | null,
): GateHold | undefined {
  try {
    const previous = onRender && clearSeat(declarations, agent);
    if (previous) onRender('note', describeSuccession(previous));
    return undefined;
  } catch (error) {
    if (errnoOf(error) === undefined && !(error instanceof TenureError)) throw error;
    return { code: 'io', message: messageOf(error) };
  }
}
