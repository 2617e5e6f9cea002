import { diffOf, type Version } from '../../operations/apply/diff.js';
import type { ApplyRow } from '../../operations/apply/result.js';
import {
  asRemoved,
  refusePrune,
  refusePublish,
  rowAsFound,
  type Rules,
  type Standing,
} from '../../operations/apply/rules.js';
import { SPEC_FILE_NAME } from '../../spec/defaults.js';
import type { Agent } from '../../spec/types.js';
import type { Content, Entry } from '../store/entry.js';
import { differingPaths, unpack } from '../store/files.js';
import { clusterCommand } from '../store/lookup.js';
import { placeOf } from './declare.js';

/* What apply does to one agent. A variable holds the spec, the assets and the set, so one write changes all. */

export interface Candidate {
  agent: Agent;
  content: Content;
  sha256: string;
}

interface Step {
  /** `place`: nothing to write, but its job may be missing. */
  action: 'write' | 'place' | 'prune' | 'none';
  /** The outcome, if all goes as planned. */
  row: ApplyRow;
}

export function standingOf(busId: string, entry: Entry | undefined): Standing {
  const set = entry?.record.set;
  return {
    row: rowAsFound(placeOf(busId, entry), entry?.sha256 ?? null),
    membership: set ? { set: set.name, spec: [set.sha256] } : undefined,
  };
}

function changedFiles(before: Content | undefined, after: Content): string[] {
  const isFile = (path: string): boolean =>
    [...(before?.assets ?? []), ...after.assets].some((one) => one.path === path && one.file);
  const assets = differingPaths(before?.assets ?? [], after.assets).filter(isFile);
  return [...(before?.spec === after.spec ? [] : [SPEC_FILE_NAME]), ...assets];
}

export function planPublish(
  rules: Rules,
  { agent, content, sha256 }: Candidate,
  before: Entry | undefined,
): Step {
  const found = standingOf(agent.busId, before);
  const isSame = before?.spec === content.spec && differingPaths(before.assets, content.assets).length === 0;
  const refusal = refusePublish(rules, found, sha256, () => isSame);
  if (refusal) return { action: 'none', row: refusal };
  const files = changedFiles(before, content);
  const isNoted = found.membership?.set === rules.set && found.membership.spec.includes(sha256);
  return {
    action: isSame && isNoted ? 'place' : 'write',
    row: { ...found.row, status: isSame ? 'unchanged' : 'published', afterSha256: sha256, files },
  };
}

export function planPrune(rules: Rules, before: Entry): Step {
  const found = standingOf(before.busId, before);
  const refusal = refusePrune(rules, found, clusterCommand('agent', 'retire', before.busId, '--unpublish'));
  return refusal ? { action: 'none', row: refusal } : { action: 'prune', row: asRemoved(found.row) };
}

export function withDiff(
  { row }: Step,
  id: Pick<Agent, 'host' | 'identity'>,
  before: Content | undefined,
  after: Content | undefined,
): ApplyRow {
  return { ...row, diff: diffOf(id, row.files, (name) => [fileIn(before, name), fileIn(after, name)]) };
}

function fileIn(content: Content | undefined, name: string): Version {
  if (name === SPEC_FILE_NAME) return content && { bytes: Buffer.from(content.spec) };
  const asset = content?.assets.find(({ path }) => path === name);
  return asset && unpack(asset).file;
}
