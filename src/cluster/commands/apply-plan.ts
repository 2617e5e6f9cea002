import { escapeControls, shellCommand } from '../../base/text.js';
import { canonicalSpecPath } from '../../catalog/paths.js';
import { diffFile, isShown } from '../../operations/apply/diff.js';
import type { ApplyRow } from '../../operations/apply/result.js';
import { SPEC_FILE_NAME } from '../../spec/defaults.js';
import type { Agent } from '../../spec/types.js';
import type { Content, Entry } from '../store/entry.js';
import { differingPaths, unpack } from '../store/files.js';
import { clusterCommand } from '../store/lookup.js';
import { agentPath } from '../store/names.js';

/* What apply does to one agent, by the local rules. A variable holds the spec, the assets and the set, so one write changes all. */

export interface Rules {
  set: string;
  prune: boolean;
  adopt: ReadonlySet<string>;
}

export interface Candidate {
  agent: Agent;
  content: Content;
  sha256: string;
}

export interface Step {
  /** `place`: nothing to write, but its job may be missing. */
  action: 'write' | 'place' | 'prune' | 'none';
  /** The outcome, if all goes as planned. */
  row: ApplyRow;
}

export function rowAsFound(busId: string, before: Entry | undefined): ApplyRow {
  const digest = before?.sha256 ?? null;
  const fields = { beforeSha256: digest, afterSha256: digest, files: [], node: before?.node?.name ?? null };
  return { busId, path: agentPath(busId), status: 'unchanged', ...fields };
}

function leave(row: ApplyRow, status: ApplyRow['status'], message: string): Step {
  return { action: 'none', row: { ...row, status, message } };
}

function changedFiles(before: Content | undefined, after: Content): string[] {
  const isFile = (path: string): boolean =>
    [...(before?.assets ?? []), ...after.assets].some((one) => one.path === path && one.file);
  const assets = differingPaths(before?.assets ?? [], after.assets).filter(isFile);
  return [...(before?.spec === after.spec ? [] : [SPEC_FILE_NAME]), ...assets];
}

export function planPublish(
  { set, adopt }: Rules,
  { agent, content, sha256 }: Candidate,
  before: Entry | undefined,
): Step {
  const { busId } = agent;
  const row = rowAsFound(busId, before);
  const files = changedFiles(before, content);
  const isSame = before?.spec === content.spec && differingPaths(before.assets, content.assets).length === 0;
  const membership = before?.record.set;
  const adoption = shellCommand('--adopt', busId);
  if (before && !adopt.has(busId)) {
    const owner = membership ? `the set ${membership.name}` : 'no set';
    const message = `It belongs to ${owner}, and is left alone. To take it into ${set}, add: ${adoption}`;
    if (membership?.name !== set)
      return leave(row, !membership && isSame ? 'unchanged' : 'generation-conflict', message);
    if (before.sha256 !== sha256 && before.sha256 !== membership.sha256)
      return leave(
        row,
        'generation-conflict',
        `It is not as the set ${set} left it. Copy its spec over the source to keep it or, to replace it, add: ${adoption}`,
      );
  }
  const isNoted = membership?.name === set && membership.sha256 === sha256;
  return {
    action: isSame && isNoted ? 'place' : 'write',
    row: { ...row, status: isSame ? 'unchanged' : 'published', afterSha256: sha256, files },
  };
}

export function planPrune({ set, prune }: Rules, before: Entry): Step {
  const row = rowAsFound(before.busId, before);
  if (!prune) return leave(row, 'kept', 'The folder no longer has it. To remove it, add: --prune');
  const { set: membership } = before.record;
  if (membership?.name === set && membership.sha256 === before.sha256)
    return {
      action: 'prune',
      row: { ...row, status: 'removed', afterSha256: null, files: [SPEC_FILE_NAME] },
    };
  const command = clusterCommand('agent', 'retire', before.busId, '--unpublish');
  return leave(
    row,
    'generation-conflict',
    `It is not as the set ${set} left it. To remove it all the same: ${command}`,
  );
}

export function diffOf(
  { files }: ApplyRow,
  id: Pick<Agent, 'host' | 'identity'>,
  before: Content | undefined,
  after: Content | undefined,
): string {
  const seat = canonicalSpecPath('', id.host, id.identity).slice(0, -SPEC_FILE_NAME.length);
  const fileOf = (
    content: Content | undefined,
    name: string,
  ): { bytes: Buffer; mode?: number } | undefined => {
    const asset = content?.assets.find(({ path }) => path === name);
    if (name === SPEC_FILE_NAME) return content && { bytes: Buffer.from(content.spec) };
    return (asset && unpack(asset).file) ?? undefined;
  };
  const diffs = files.map((name) => {
    const [old, next] = [fileOf(before, name), fileOf(after, name)];
    const showsContent = [old, next].every((file) => !file || isShown(name, file.mode));
    return diffFile(escapeControls(seat + name), old?.bytes, next?.bytes, showsContent);
  });
  return diffs.join('');
}
