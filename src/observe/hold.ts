import { shellCommand } from '../base/text.js';

/** Later releases may add codes. */
export type HoldCode =
  | 'adopt-only'
  | 'keep'
  | 'restart-delay'
  | 'parked'
  | 'stray'
  | 'occupied'
  | 'runtime-unknown'
  | 'foreign-runtime'
  | 'invalid-spec'
  | 'not-runnable'
  | 'bad-path'
  | 'unset-variable'
  | 'render-error'
  | 'render-owner-conflict'
  | 'not-installed'
  | 'torn'
  | 'resume-failed'
  | 'io';

/** Why a task is not being launched. */
export interface Hold {
  code: HoldCode;
  message: string;
}

/** The spec asks for these, so they are no fault. */
const INTENDED_HOLDS: readonly HoldCode[] = ['adopt-only', 'keep', 'restart-delay', 'not-runnable'];

export function isFault({ code }: Hold): boolean {
  return !INTENDED_HOLDS.includes(code);
}
/** A hold found by preparing a launch in this process's environment. */
export interface GateHold extends Hold {
  /** The cause names a variable that this process lacks, so a supervisor that has it may not be held. */
  lacksVariable?: boolean;
}

export function resumeFailed(busId: string, task: string, cause: string): Hold {
  const restart = shellCommand('tenure', 'restart', `${busId}.${task}`);
  return { code: 'resume-failed', message: `${cause}; to try again: ${restart}; to start anew, add --fresh` };
}
