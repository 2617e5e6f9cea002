import type { Launch } from '../backends/judge.js';
import type { StopReason } from '../backends/record.js';
import type { Task } from '../spec/types.js';
import type { Stray } from './observation.js';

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
  | 'io';

/** Why a task is not being launched. */
export interface Hold {
  code: HoldCode;
  message: string;
}

export interface LaunchStep {
  action: 'launch';
  runtimeId: string;
  task: Task;
  /** The ended launch to collect first. */
  replaces: Launch | null;
  /** Whether this restart counts against the policy. */
  isAttempt: boolean;
}

export interface CollectStep {
  action: 'collect';
  runtimeId: string;
  launch: Launch;
  history: 'keep' | 'reset' | 'forget';
}

export type Step =
  | LaunchStep
  | CollectStep
  | { action: 'adopt'; runtimeId: string; task: Task; launch: Launch }
  | { action: 'stop'; runtimeId: string; launch: Launch; reason: StopReason }
  | { action: 'stop-stray'; runtimeId: null; stray: Stray }
  | { action: 'park'; runtimeId: string; launch: Launch; hold: Hold }
  | { action: 'hold'; runtimeId: string; hold: Hold; untilMs?: number }
  /** A keeper is about to write what happened. */
  | { action: 'wait'; runtimeId: string; launch: Launch }
  | { action: 'leave'; runtimeId: string; launch: Launch; orphanedBecause: string | null }
  | { action: 'forget'; runtimeId: string };
