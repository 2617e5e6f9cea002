import * as v from 'valibot';
import type { ErrorCode } from '../../base/errors.js';
import { toFailure } from '../../base/result.js';
import { listSome } from '../../base/text.js';
import { throwIfAborted } from '../../base/time.js';
import type { TaskState } from '../../runtime/observe/proof.js';
import { field, required } from '../table/fields.js';
import type { WaitContext } from './fields.js';
import type { Located } from './locate.js';

/* What `stop` and `start` share. */

export const AGENTS = required(
  field(v.pipe(v.array(v.string()), v.nonEmpty(), v.readonly()), 'a list of at least one name', 'Agents', {
    operand: '<id>...',
    isList: true,
  }),
);

export interface FailedSwitch {
  busId: string;
  status: 'failed';
  code: ErrorCode;
  message: string;
  /** What was left, if that is why. */
  tasks: TaskState[];
}

/** All at once, so that one agent's grace or setup holds up no other, and one's failure stops no other. */
export async function switchAll<Row extends { status: string }>(
  agents: Located[],
  { signal, events }: WaitContext,
  switchOne: (agent: Located, onWaiting: (blockers: string) => void) => Promise<Row>,
): Promise<{ status: 'ok' | 'failed'; agents: (Row | FailedSwitch)[] }> {
  const awaited = new Map<string, string>();
  const attempt = async (agent: Located): Promise<Row | FailedSwitch> => {
    const { busId } = agent;
    try {
      return await switchOne(agent, (blockers) => {
        if (awaited.get(busId) === blockers) return;
        events.onWaiting?.(listSome([...awaited.set(busId, blockers).values()]));
      });
    } catch (error) {
      const {
        code,
        message,
        tasks = [],
      } = toFailure('', error) as Pick<FailedSwitch, 'code' | 'message'> &
        Partial<Pick<FailedSwitch, 'tasks'>>;
      return { busId, status: 'failed', code, message, tasks };
    } finally {
      awaited.delete(busId);
    }
  };
  const rows = await Promise.all(agents.map(attempt));
  const hasFailed = rows.some(({ status }) => status === 'failed');
  if (hasFailed) throwIfAborted(signal);
  return { status: hasFailed ? 'failed' : 'ok', agents: rows };
}
