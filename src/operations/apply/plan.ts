import { dirname, join } from 'node:path';
import { ifPresent } from '../../base/errors.js';
import { sha256 } from '../../base/hash.js';
import type { Declarations } from '../../catalog/declarations.js';
import { DigestKey } from '../../catalog/digest-key.js';
import { listMembers, type Membership, readMembership } from '../../catalog/membership.js';
import { canonicalSpecPath } from '../../catalog/paths.js';
import { commandFor } from '../../catalog/site.js';
import {
  digestOfPlainFile,
  digestOnDisk,
  readSpecFile,
  refuseSymlinks,
  type SpecBytes,
} from '../../catalog/spec-file.js';
import { SPEC_FILE_NAME } from '../../spec/defaults.js';
import { setDesiredState } from '../../spec/edit.js';
import type { AgentId } from '../../spec/place.js';
import { isHistory, missingAssets } from '../lifecycle/assets.js';
import type { BundleEntry } from '../lifecycle/bundle.js';
import type { Order } from './order.js';
import type { ApplyRow } from './result.js';
import { asRemoved, editedSince, isFree, refusePrune, refusePublish, rowAsFound } from './rules.js';
import type { Wanted } from './source.js';

export interface Request extends Order {
  catalog: string;
}

interface Found {
  id: AgentId;
  /** The outcome, if all goes as planned. */
  row: ApplyRow;
  before: SpecBytes | undefined;
  membership: Membership | undefined;
}

export interface PublishStep extends Found {
  action: 'publish';
  wanted: Wanted;
  /** The assets to write. */
  missing: BundleEntry[];
  /** The assets that the set wrote and no longer has. */
  obsolete: string[];
  /** The digest that each of those files had; null if there was none. */
  seen: Map<string, string | null>;
  key: DigestKey;
}

export interface PruneStep extends Found {
  action: 'prune';
  /** Undefined if the spec is gone. */
  retired: { bytes: Uint8Array; sha256: string } | undefined;
}

export type Step = PublishStep | PruneStep | (Found & { action: 'none' });

/** One step for each agent of the folder, and for each that the set has and the folder has not. It writes nothing. */
export function planSteps(request: Request, declarations: Declarations): Step[] {
  const { catalog, set, wanted } = request;
  const pathOf = ({ host, identity }: AgentId): string => canonicalSpecPath(catalog, host, identity);
  const paths = new Set(wanted.map(({ agent }) => pathOf(agent)));
  const find = (id: AgentId, membership = readMembership(catalog, id)): Found => {
    const path = pathOf(id);
    const before = ifPresent(() => readSpecFile(path));
    return { id, row: rowAsFound({ busId: id.busId, path }, before?.sha256 ?? null), before, membership };
  };
  const dropped = listMembers(catalog).flatMap((id) => {
    const membership = paths.has(pathOf(id)) ? undefined : readMembership(catalog, id);
    return membership?.set === set ? find(id, membership) : [];
  });
  const key = new DigestKey(catalog);
  return [
    ...wanted.map((one) => planPublish(request, find(one.agent), one, key)),
    ...dropped.map((found) => planPrune(request, found, declarations)),
  ];
}

function leave(found: Found, row: ApplyRow): Step {
  return { ...found, action: 'none', row };
}

function planPublish(request: Request, found: Found, wanted: Wanted, key: DigestKey): Step {
  const { row, before, membership } = found;
  const seat = dirname(row.path);
  const isSameSpec = before?.sha256 === wanted.spec.sha256;
  const isSame = (): boolean => isSameSpec && missingAssets(seat, wanted.assets).length === 0;
  const refusal = refusePublish(request, found, wanted.spec.sha256, isSame);
  if (refusal) return leave(found, refusal);

  refuseSymlinks(request.catalog, row.path);
  const written = new Map(membership?.assets);
  const missing = missingAssets(seat, wanted.assets);
  const seen = new Map<string, string | null>();
  for (const { path, file } of missing) {
    if (!file) continue;
    const digest = digestOnDisk(join(seat, path));
    const wouldBeLost = !isFree(request, row) && digest !== null && digest !== file.sha256;
    if (wouldBeLost && !key.isAmong(digest, written.get(path)))
      return leave(found, editedSince(request, row, join(seat, path)));
    seen.set(path, digest);
  }
  const obsolete: string[] = [];
  for (const { path } of wanted.assets) written.delete(path);
  for (const [path, digests] of written) {
    const digest = isHistory(path) ? null : digestOfPlainFile(seat, path);
    // One that has been changed since is somebody's work, and stays.
    if (digest === null || !key.isAmong(digest, digests)) continue;
    obsolete.push(path);
    seen.set(path, digest);
  }

  const files = [...(isSameSpec ? [] : [SPEC_FILE_NAME]), ...seen.keys()];
  const status = files.length + missing.length > 0 ? 'published' : 'unchanged';
  const outcome = { ...row, status, afterSha256: wanted.spec.sha256, files } as const;
  return { ...found, action: 'publish', row: outcome, wanted, missing, obsolete, seen, key };
}

function planPrune(request: Request, found: Found, declarations: Declarations): Step {
  const { catalog } = request;
  const { id, row, before } = found;
  const removal = commandFor(declarations.site, 'agent', 'retire', id.busId, '--unpublish');
  const refusal = refusePrune(request, found, removal);
  if (refusal) return leave(found, refusal);
  if (!before) return { ...found, action: 'prune', retired: undefined };
  refuseSymlinks(catalog, row.path);
  const twin = declarations.byBusId.get(id.busId)?.find(({ file }) => file.path !== row.path);
  if (twin) {
    const message = `It is also declared in ${twin.file.path}; remove one.`;
    return leave(found, { ...row, status: 'generation-conflict', message });
  }
  const declared = declarations.byBusId.get(id.busId)?.find(({ file }) => file.path === row.path);
  const isRetired = declared?.agent?.desiredState === 'retired';
  const bytes = isRetired ? before.bytes : setDesiredState(before.bytes, 0, 'retired', null);
  return { ...found, action: 'prune', row: asRemoved(row), retired: { bytes, sha256: sha256(bytes) } };
}
