import type { TaskState } from '../../runtime/observe/proof.js';
import type { SentSignal } from '../../runtime/stopper.js';
import type { WithRows } from '../teams/rows.js';
import type { Conflict, SpecPlace } from './conflict.js';
import type { ProofFailure, UnpublishResult } from './unpublish-result.js';

interface RetireFields extends SpecPlace, WithRows {
  schema: 'tenure.agent-retire.v1';
  /** Whether this call edited the spec. */
  changed: boolean;
  /** Empty unless the call waited. */
  tasks: TaskState[];
  signals: SentSignal[];
}

export interface Retired extends RetireFields {
  status: 'retired' | 'retirement-complete';
  /** Of the retired spec. */
  sha256: string;
  /** The doubts that were accepted. */
  unproven?: string[];
}

export interface RetirePending extends RetireFields {
  status: 'retirement-pending';
  sha256: string;
  message: string;
}

export interface RetireConflict extends RetireFields, Conflict {
  /** Of the spec as it is now, like `actualSha256`; null if it is gone. */
  sha256: string | null;
}

export type RetireResult = Retired | RetirePending | RetireConflict | ProofFailure<'tenure.agent-retire.v1'>;

export type RetireOrUnpublishResult = RetireResult | UnpublishResult;

export function retireConflict(
  conflict: Conflict,
  changed = false,
  signals: SentSignal[] = [],
): Omit<RetireConflict, 'schema'> {
  return { ...conflict, sha256: conflict.actualSha256, changed, tasks: [], signals };
}
