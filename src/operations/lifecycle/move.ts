import { TenureError } from '../../base/errors.js';
import type { Failure } from '../../base/result.js';
import type { TaskState } from '../../runtime/observe/proof.js';
import type { SentSignal } from '../../runtime/stopper.js';
import { AGENT, TIMEOUT, ACCEPT_UNPROVEN } from '../table/common-fields.js';
import { required, text, toggle, type Values } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';
import { WAITING } from './fields.js';

interface MoveFields {
  schema: 'tenure.agent-move.v1';
  busId: string;
  /** Where it was; null if it had no node. */
  from: string | null;
  /** Where it is now. */
  node: string;
  /** What was done to end it on the old node. */
  signals: SentSignal[];
}

export interface Moved extends MoveFields {
  status: 'moved' | 'unchanged';
  /** False after a take-over: nothing shows that it has ended on the old node, and its mail has stayed there. */
  isProven: boolean;
  /** What `leaveBehind` has let stay on the old node, as paths there. */
  leftBehind: string[];
  /** The doubts that were accepted. */
  unproven?: string[];
}

export interface MovePending extends MoveFields {
  status: 'retirement-pending';
  tasks: TaskState[];
  message: string;
}

export type MoveResult = Moved | MovePending | Failure<'tenure.agent-move.v1'>;

const INPUT = {
  id: AGENT,
  to: required(text('NODE', "The node's name, or the start of its id")),
  takeOver: toggle('If the old node does not answer, take it to be gone for good'),
  leaveBehind: toggle('Move it although its conversation or unpushed work stays on the old node'),
  acceptUnproven: ACCEPT_UNPROVEN,
  timeoutMs: TIMEOUT,
};

export type MoveInput = Values<typeof INPUT>;

export default defineOperation({
  summary: 'Move an agent of a cluster to another node, once it has ended on the old one',
  effect: 'writes',
  onCluster: 'coordinated',
  input: INPUT,
  events: WAITING,
  run: (): Promise<MoveResult> => {
    throw new TenureError('usage', 'Only an agent of a cluster can move; add --cluster.');
  },
});
