import type { DeletionBlocker } from '../deletion/blocker.js';
import type { Survey } from './survey.js';

export interface Judgement {
  /** What it is, and why it could go. */
  summary: string;
  /** None, if it is safe to remove. */
  blockers: DeletionBlocker[];
  /** How to get it back. */
  recovery: string;
  agent: string | null;
  gitHead: string | null;
  /** It is meant to be there, and so is no part of what piles up. */
  isWanted?: boolean;
  /** Gives the reasons, if the owner's own last check kept it. */
  remove: () => Promise<DeletionBlocker[] | void>;
}

/** The one authority on a kind of resource. */
export interface Owner {
  /** The paths worth judging. */
  list(survey: Survey): string[] | Promise<string[]>;
  /**
   * Undefined unless the facts show the path to be of this kind; a manifest's word is not taken for it.
   * `checkouts` are the git checkouts in its tree.
   */
  judge(
    survey: Survey,
    path: string,
    checkouts: string[],
  ): Judgement | undefined | Promise<Judgement | undefined>;
  /** Why this kind piles up, and how to stop that. */
  growth: string;
}
