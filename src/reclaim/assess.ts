import fs from 'node:fs';
import { resolve } from 'node:path';
import { ifPresent, messageOf } from '../base/errors.js';
import { sha256 } from '../base/hash.js';
import { type DeletionBlocker, unknown } from '../deletion/blocker.js';
import type { TreeMeter } from '../deletion/measure-tree.js';
import { placeBlockers, openFileBlockers } from '../deletion/path-blockers.js';
import type { Kind } from './kinds.js';
import type { Judgement } from './owner.js';
import { OWNERS } from './owners.js';
import type { Survey } from './survey.js';

export type CandidateClass = 'safe_now' | DeletionBlocker['class'];

export interface CandidateIdentity {
  /** Decimal, as text, since the numbers can be too large for JSON. */
  device: string;
  inode: string;
  gitHead: string | null;
}

export interface Candidate {
  /** The same for the same kind and path, from one audit to the next. */
  id: string;
  kind: Kind;
  path: string;
  class: CandidateClass;
  reasons: string[];
  /** Only while a grace is among the reasons: when the last one ends, in ISO 8601. */
  graceEndsAt?: string;
  /** Allocated. What another candidate counts already is left out. */
  bytes: number;
  recovery: string;
  agent: string | null;
  /** What it was judged on; null if it could not be read. */
  identity: CandidateIdentity | null;
}

export interface Assessment {
  candidate: Candidate;
  isWanted: boolean;
  /** Only if it is `safe_now`. */
  remove: Judgement['remove'] | undefined;
}

const GRAVEST_FIRST = ['unknown', 'retain', 'safe_after_closeout'] as const;

export function classOf(blockers: DeletionBlocker[]): CandidateClass {
  return GRAVEST_FIRST.find((name) => blockers.some((blocker) => blocker.class === name)) ?? 'safe_now';
}

/**
 * Undefined if the path is gone, or is nothing that this kind's owner answers for. The slow measuring
 * comes first and live processes last, so that the facts that change fastest are the freshest.
 */
export async function assess(
  kind: Kind,
  path: string,
  meter: TreeMeter,
  takeSurvey: () => Survey | Promise<Survey>,
): Promise<Assessment | undefined> {
  const blockers: DeletionBlocker[] = [];
  let stat: fs.BigIntStats | undefined;
  let judgement: Judgement | undefined;
  let bytes = 0;
  try {
    stat = resolve(path) === path ? ifPresent(() => fs.lstatSync(path, { bigint: true })) : undefined;
    if (stat === undefined) return undefined;
    const measured = await meter.measure(path);
    bytes = measured.bytes;
    const survey = await takeSurvey();
    judgement = await OWNERS[kind].judge(survey, path, measured.checkouts);
    if (judgement === undefined) return undefined;
    blockers.push(
      ...judgement.blockers,
      ...placeBlockers(path),
      ...openFileBlockers(path, survey.openPaths()),
    );
  } catch (error) {
    // Another remover may have taken it meanwhile.
    if (stat && ifPresent(() => fs.lstatSync(path)) === undefined) return undefined;
    blockers.push(unknown(messageOf(error)));
  }
  const safe = blockers.length === 0 ? judgement : undefined;
  const graceEndsAt = blockers
    .flatMap((blocker) => blocker.graceEndsAt ?? [])
    .sort()
    .at(-1);
  return {
    candidate: {
      id: sha256(`${kind}\0${path}`).slice(0, 12),
      kind,
      path,
      class: classOf(blockers),
      reasons: safe ? [safe.summary] : [...new Set(blockers.map(({ reason }) => reason))],
      ...(graceEndsAt && { graceEndsAt }),
      bytes,
      recovery: judgement?.recovery ?? 'unknown',
      agent: judgement?.agent ?? null,
      identity: stat
        ? { device: String(stat.dev), inode: String(stat.ino), gitHead: judgement?.gitHead ?? null }
        : null,
    },
    isWanted: judgement?.isWanted ?? false,
    remove: safe?.remove,
  };
}
