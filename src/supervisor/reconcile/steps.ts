import type { Site } from '../../catalog/paths.js';
import type { Launch } from '../../runtime/judge.js';
import { KeeperPool } from '../../runtime/keeper/pool.js';
import type { Hold } from '../../runtime/observe/hold.js';
import type { Observed, Stray } from '../../runtime/observe/observation.js';
import type { StopReason } from '../../runtime/record.js';
import { Stopper } from '../../runtime/stopper.js';
import type { Task } from '../../spec/types.js';

export interface PlanFacts extends Observed {
  /** Only for the commands that a hold suggests. */
  site?: Site;
  /** Tags of ended launches whose live keeper has had long enough to record the exit. */
  overdueExits?: ReadonlySet<string>;
  /** The tag of the launch that is to make way, since the agent has stayed over its memory limit. */
  overMemory?: string | undefined;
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

/** What carrying out a plan needs. */
export interface Tools {
  site: Site;
  pool: KeeperPool;
  stopper: Stopper;
}
