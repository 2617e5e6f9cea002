import type { ErrorCode } from '../../base/errors.js';
import { type Failure, toFailure, type OnNode } from '../../base/result.js';
import type { Activity } from '../../runtime/activity/activity.js';
import type { TaskState } from '../../runtime/observe/proof.js';
import type { SentSignal } from '../../runtime/stopper.js';

export interface RestartRow extends OnNode {
  busId: string;
  /** `unchanged`: it has finished, or has not drifted. `skipped`: another agent did not come back first. */
  status: 'restarted' | 'unchanged' | 'blocked' | 'skipped' | 'failed';
  /** The new launches. */
  tasks: TaskState[];
  signals: SentSignal[];
  /** Of an agent that was left alone because it is blocked. */
  activity?: Activity;
  code?: ErrorCode;
  /** Why it was not restarted, or did not come back. */
  message?: string;
}

export interface Restarts {
  schema: 'tenure.restart.v1';
  /** The worst of the rows. `restarted` stands for `ok` if the one launch has started, and was not watched after that. */
  status: 'ok' | 'restarted' | 'failed' | 'blocked';
  agents: RestartRow[];
}

export interface RestartFailure extends Failure<'tenure.restart.v1'> {
  /** Only with the code `aborted`: what had become of each agent by then. */
  agents?: RestartRow[];
}

export type RestartResult = Restarts | RestartFailure;

export function notRestarted(busId: string, status: RestartRow['status'], message: string): RestartRow {
  return { busId, status, tasks: [], signals: [], message };
}

export function failedRow(busId: string, error: unknown): RestartRow {
  const { code, message } = toFailure('', error);
  return { ...notRestarted(busId, 'failed', message), code };
}

export function worstOf(rows: RestartRow[]): Restarts['status'] {
  return (
    (['failed', 'blocked'] as const).find((worst) => rows.some(({ status }) => status === worst)) ?? 'ok'
  );
}
