import type { Activity } from '../../../runtime/activity/activity.js';

interface MergeFields {
  busId: string;
  /** The branch that the work goes into. */
  base: string;
}

export interface Merged extends MergeFields {
  /** `unchanged`: the base has all of the agent's work already. */
  status: 'merged' | 'unchanged';
  /** The commit that the base was at, and the one that it is at now. */
  before: string;
  after: string;
  commits: number;
  /** False if the spec has no `check`, or nothing was merged. */
  isChecked: boolean;
}

export interface NotMerged extends MergeFields {
  /** The base is as it was. `base-moved`: the command can be repeated. `blocked`: the agent needs a person. */
  status: 'failed' | 'base-moved' | 'blocked';
  reason:
    | 'uncommitted'
    | 'unfinished'
    | 'other-branch'
    | 'unpushed-submodule'
    | 'conflict'
    | 'check-failed'
    | 'in-the-way'
    | 'base-moved'
    | 'busy'
    | 'blocked';
  /** Those that are the cause. */
  files: string[];
  message: string;
  /** Only if the agent could mend this: a prompt that asks it to. */
  remedy?: string;
  /** Only if it is `blocked`. */
  activity?: Activity;
}

export type MergeOutcome = Merged | NotMerged;

/** Ends a merge early, with all as it was. */
export class MergeRefusal extends Error {
  remedy?: string;

  constructor(
    readonly reason: NotMerged['reason'],
    message: string,
    readonly files: string[] = [],
    readonly activity?: Activity,
  ) {
    super(message);
  }
}
