import fs from 'node:fs';
import { resolve } from 'node:path';
import { ifPresent, messageOf } from '../base/errors.js';
import { sha256 } from '../base/hash.js';
import { type Objection, unknown } from '../deletion/blocker.js';
import type { TreeMeter } from '../deletion/measure-tree.js';
import { placeVetoes, processVetoes } from '../deletion/path-blockers.js';
import type { Kind } from './kinds.js';
import type { Judgement } from './owner.js';
import { OWNERS } from './owners.js';
import type { Survey } from './survey.js';

export type CandidateClass = 'safe_now' | Objection['class'];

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
  /** Allocated. What another candidate counts already is left out. */
  bytes: number;
  recovery: string;
  agent: string | null;
  /** What it was judged on; null if it could not be looked at. */
  identity: CandidateIdentity | null;
}

export interface Assessment {
  candidate: Candidate;
  isWanted: boolean;
  /** Only if it is `safe_now`. */
  remove: Judgement['remove'] | undefined;
}

const GRAVEST_FIRST = ['unknown', 'retain', 'safe_after_closeout'] as const;

export function classOf(objections: Objection[]): CandidateClass {
  return GRAVEST_FIRST.find((name) => objections.some((objection) => objection.class === name)) ?? 'safe_now';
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
  const objections: Objection[] = [];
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
    objections.push(
      ...judgement.objections,
      ...placeVetoes(path),
      ...processVetoes(path, survey.openPaths()),
    );
  } catch (error) {
    // Another remover may have taken it meanwhile.
    if (stat && ifPresent(() => fs.lstatSync(path)) === undefined) return undefined;
    objections.push(unknown(messageOf(error)));
  }
  const safe = objections.length === 0 ? judgement : undefined;
  return {
    candidate: {
      id: sha256(`${kind}\0${path}`).slice(0, 12),
      kind,
      path,
      class: classOf(objections),
      reasons: safe ? [safe.summary] : [...new Set(objections.map(({ reason }) => reason))],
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
