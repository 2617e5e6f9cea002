import type fs from 'node:fs';
import type { DeletionBlocker } from '../../catalog/deletion/blocker.js';
import type { Measurement } from '../../catalog/deletion/measure-tree.js';
import type { MergeProof } from './git/merge-proof.js';
import type { Reach } from './scope.js';
import type { Survey } from './survey.js';

export interface CandidateIdentity {
  /** Decimal, as text, since the numbers can be too large for JSON. */
  device: string;
  inode: string;
  gitHead: string | null;
}

export function identityOf({ dev, ino }: fs.BigIntStats, gitHead: string | null): CandidateIdentity {
  return { device: String(dev), inode: String(ino), gitHead };
}

export interface Judgement {
  /** What it is, and why it could go. */
  summary: string;
  /** None, if it is safe to remove. */
  blockers: DeletionBlocker[];
  /** How to get it back. */
  recovery: string;
  /** The command that removes it. Without one, tenure deletes it. */
  action?: string;
  agent?: string | null;
  gitHead?: string;
  proof?: MergeProof;
  conversationId?: string;
  /** It is meant to be there, and so is no part of what piles up. */
  isWanted?: boolean;
  /** Its owner chooses what in it goes, and may leave the folder. */
  isPruned?: boolean;
  /** Gives the reasons, if the owner's own last check kept it. */
  remove: () => Promise<DeletionBlocker[] | void>;
}

/** Of something that its owner lists, but that is no file or folder at its path. `remove` checks that it went. */
export interface RecordJudgement extends Judgement {
  bytes: number;
  identity?: CandidateIdentity;
  /** The container engine that has it. */
  engine?: string;
  /** A folder on the file system that holds it; null if that is on another machine. */
  storedIn: string | null;
  /** The paths of the candidates that the same command removes with it. */
  takesAlso?: string[];
}

type Awaitable<T> = T | Promise<T>;

/** The one authority on a kind of resource. */
export interface Owner {
  /** The paths worth judging. */
  list(survey: Survey): Awaitable<string[]>;
  /** They must be removed in the order of `list`. */
  isOrdered?: boolean;
  /** Undefined unless the facts show the path to be of this kind; a manifest's word is not taken for it. */
  judge?(survey: Survey, path: string, tree: Measurement): Awaitable<Judgement | undefined>;
  /** The same, when nothing is at the path. */
  judgeRecord?(survey: Survey, path: string): Promise<RecordJudgement | undefined>;
  /** Why this kind piles up, and the least that stops it. */
  growth: string | ((reach: Reach) => string);
}
