import { basename, dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { syncFolder } from '../../base/files.js';
import { recordEvent } from '../../catalog/journal.js';
import { type Membership, writeMembership } from '../../catalog/membership.js';
import { digestOnDisk } from '../../catalog/spec-file.js';
import { FencedOut, type Transaction } from '../../catalog/transaction.js';
import { enclosingAgent, selfTarget } from '../../runtime/observe/start-up.js';
import type { Agent } from '../../spec/types.js';
import { describeSuccession, hasLaunches } from '../../supervisor/mail/succession.js';
import { isHistory, missingAssets, placeAssets } from '../lifecycle/assets.js';
import { prepareEmptySeat, recordPublish } from '../lifecycle/publish.js';
import type { PruneStep, PublishStep, Request } from './plan.js';

/* The steps that need the writer lock. */

/** It is not one that has only lost its spec. */
export function isNewAgent({ catalog, set }: Request, { id, before, membership }: PublishStep): boolean {
  return !before && membership?.set !== set && !hasLaunches({ catalog, host: id.host }, id);
}

export function publishOne(transaction: Transaction, { catalog, set }: Request, step: PublishStep): void {
  const { id, row, before, wanted, seen, key } = step;
  const { beforeSha256, files } = row;
  const seat = dirname(row.path);
  const { sha256, bytes, mode } = wanted.spec;
  let stored = before && step.membership;
  const note = (membership: Membership): void => {
    if (!isDeepStrictEqual(membership, stored))
      writeMembership(transaction, catalog, id, (stored = membership));
  };
  // Editors and agents take no lock. If one has saved since the plan was made, the apply starts over.
  if (digestOnDisk(row.path) !== beforeSha256) throw new FencedOut();
  for (const [path, digest] of seen) if (digestOnDisk(join(seat, path)) !== digest) throw new FencedOut();

  const after: Membership = {
    set,
    spec: [sha256],
    assets: wanted.assets.flatMap(({ path, file }) => {
      if (!file || isHistory(path)) return [];
      return [
        [path, [isSecret(wanted.agent, path, file.mode) ? key.seal(transaction, file.sha256) : file.sha256]],
      ];
    }),
  };
  const previous =
    !before && prepareEmptySeat(transaction, catalog, id, wanted.assets, step.membership?.set === set);
  if (previous) row.message = describeSuccession(previous);
  note(alsoAccepting(transaction, after, step));
  // The spec goes in after what it needs, and what the old one needed goes out after that.
  placeAssets(transaction, seat, previous ? missingAssets(seat, wanted.assets) : step.missing);
  if (beforeSha256 !== sha256) transaction.writeSpec(row.path, bytes, before, mode);
  for (const path of step.obsolete) {
    transaction.discard(join(seat, path));
    syncFolder(dirname(join(seat, path)));
  }
  if (row.status === 'published')
    recordPublish({ catalog, host: id.host }, id.busId, { sha256, beforeSha256, set, files });
  note(after);
}

/** Whether an asset is an env file, or one that its owner keeps from others. */
function isSecret(agent: Agent, path: string, mode: number): boolean {
  const name = basename(path);
  const declared = [agent, ...agent.tasks].flatMap(({ envFiles }) => envFiles);
  return (
    (mode & 0o044) === 0 ||
    /(^|\.)env(rc)?(\.|$)/.test(name) ||
    declared.some(({ text }) => basename(text) === name)
  );
}

/** While the files are being replaced, each may be either the old one or the new one. */
function alsoAccepting(
  transaction: Transaction,
  after: Membership,
  { row, seen, key, membership }: PublishStep,
): Membership {
  const union = (digests: string[] = [], other: string | null): string[] => [
    ...new Set(other === null ? digests : [...digests, other]),
  ];
  const assets = new Map(after.assets);
  const noted = new Map(membership?.assets);
  for (const [path, digest] of seen) {
    if (digest === null) continue;
    // Unless its plain digest was noted, the old one may be a secret. A keyed digest is of no use once the key is lost.
    const isPlain = noted.get(path)?.includes(digest);
    assets.set(path, union(assets.get(path), isPlain ? digest : key.seal(transaction, digest)));
  }
  return { set: after.set, spec: union(after.spec, row.beforeSha256), assets: [...assets] };
}

/** Unlike `agent retire`, this also edits a spec that says it is managed: the set is its manager. */
export function retireOne(transaction: Transaction, { catalog, set }: Request, step: PruneStep): void {
  const { id, row, before, membership, retired } = step;
  const site = { catalog, host: id.host };
  if (enclosingAgent(site, () => [id.busId])) throw selfTarget(id.busId);
  if (!before || !membership || !retired) return;
  const accept = (...spec: string[]): void =>
    writeMembership(transaction, catalog, id, { ...membership, spec });
  if (retired.sha256 !== before.sha256) {
    accept(before.sha256, retired.sha256);
    transaction.writeSpec(row.path, retired.bytes, before);
    recordEvent(site, {
      type: 'retire',
      agent: id.busId,
      message: `pruned from the set ${set}`,
      details: { sha256: retired.sha256, reason: null, set },
    });
  }
  if (!isDeepStrictEqual(membership.spec, [retired.sha256])) accept(retired.sha256);
}
