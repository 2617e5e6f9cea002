import fs from 'node:fs';
import { resolve } from 'node:path';
import { ifPresent, messageOf } from '../../base/errors.js';
import { sha256 } from '../../base/hash.js';
import {
  type DeletionBlocker,
  openFileBlockers,
  placeBlockers,
  unknown,
} from '../../catalog/deletion/blocker.js';
import type { TreeMeter } from '../../catalog/deletion/measure-tree.js';
import { volumeOf } from './free-space.js';
import type { MergeProof } from './git/merge-proof.js';
import { type CandidateIdentity, identityOf, type Judgement, type RecordJudgement } from './owner.js';
import { OWNERS } from './owners.js';
import type { Kind } from './scope.js';
import type { Survey } from './survey.js';

export type CandidateClass = 'safe_now' | DeletionBlocker['class'];

export interface Candidate {
  /** The same for the same kind and path, from one audit to the next. */
  id: string;
  kind: Kind;
  /** For what a container engine holds, the engine's id for it. */
  path: string;
  class: CandidateClass;
  reasons: string[];
  /** Only while a grace is among the reasons: when the last one ends, in ISO 8601. */
  graceEndsAt?: string;
  /** Allocated. It leaves out what another candidate counts, and a file that a hard link elsewhere keeps. */
  bytes: number;
  /** The mount point of its file system; null if that is unknown, or on another machine. */
  volume: string | null;
  /** The command that would remove it, `delete` if tenure would do that itself, or `unknown`. */
  action: string;
  recovery: string;
  agent: string | null;
  /** What it was judged on; null if it could not be read, or a container engine holds it. */
  identity: CandidateIdentity | null;
  /** How a worktree of `--repo` is known to be in the default branch. */
  proof?: MergeProof;
  /** The host name and root folder of the container engine that holds it. */
  engine?: string;
  conversationId?: string;
}

export interface Assessment {
  candidate: Candidate;
  /** Undefined if a read failed. */
  judgement: Judgement | undefined;
  /** Set if it is no file or folder at its path. */
  record: RecordJudgement | undefined;
}

const GRAVEST_FIRST = ['unknown', 'retain', 'safe_after_closeout'] as const;

export function classOf(blockers: DeletionBlocker[]): CandidateClass {
  return GRAVEST_FIRST.find((name) => blockers.some((blocker) => blocker.class === name)) ?? 'safe_now';
}

export function statOfCandidate(path: string): fs.BigIntStats | undefined {
  return resolve(path) === path ? ifPresent(() => fs.lstatSync(path, { bigint: true })) : undefined;
}

/**
 * Undefined if it is gone, or is nothing that this kind's owner answers for. The slow measuring
 * comes first and live processes last, so that the facts that change fastest are the freshest.
 */
export async function assess(
  kind: Kind,
  path: string,
  meter: TreeMeter,
  takeSurvey: () => Survey | Promise<Survey>,
): Promise<Assessment | undefined> {
  const owner = OWNERS[kind];
  const blockers: DeletionBlocker[] = [];
  let stat: fs.BigIntStats | undefined;
  let judgement: Judgement | undefined;
  let record: RecordJudgement | undefined;
  let bytes = 0;
  try {
    stat = statOfCandidate(path);
    if (stat === undefined) {
      judgement = record = await owner.judgeRecord?.(await takeSurvey(), path);
      if (record === undefined) return undefined;
      bytes = record.bytes;
      blockers.push(...record.blockers);
    } else {
      const tree = await meter.measure(path);
      bytes = tree.freedBytes;
      const survey = await takeSurvey();
      judgement = await owner.judge?.(survey, path, tree);
      if (judgement === undefined) return undefined;
      if (judgement.isPruned) bytes = tree.unsharedBytes;
      // A transcript's other link is tenure's own, and goes with it.
      if (kind === 'conversation') bytes = tree.bytes;
      blockers.push(
        ...judgement.blockers,
        ...placeBlockers(path),
        ...openFileBlockers(path, survey.openPaths()),
      );
    }
  } catch (error) {
    // Another remover may have taken it meanwhile.
    if (stat && statOfCandidate(path) === undefined) return undefined;
    blockers.push(unknown(messageOf(error)));
  }
  const graceEndsAt = blockers
    .flatMap((blocker) => blocker.graceEndsAt ?? [])
    .sort()
    .at(-1);
  const storedIn = stat ? path : (record?.storedIn ?? null);
  const { proof, conversationId } = judgement ?? {};
  return {
    candidate: {
      id: sha256(`${kind}\0${path}`).slice(0, 12),
      kind,
      path,
      class: classOf(blockers),
      reasons:
        judgement && blockers.length === 0
          ? [judgement.summary]
          : [...new Set(blockers.map(({ reason }) => reason))],
      ...(graceEndsAt && { graceEndsAt }),
      bytes,
      volume: storedIn === null ? null : volumeOf(storedIn),
      action: judgement ? (judgement.action ?? 'delete') : 'unknown',
      recovery: judgement?.recovery ?? 'unknown',
      agent: judgement?.agent ?? null,
      identity: stat ? identityOf(stat, judgement?.gitHead ?? null) : (record?.identity ?? null),
      ...(proof && { proof }),
      ...(record?.engine && { engine: record.engine }),
      ...(conversationId && { conversationId }),
    },
    judgement,
    record,
  };
}
