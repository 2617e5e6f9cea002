import fs from 'node:fs';
import { ifPresent, messageOf, TenureError } from '../base/errors.js';
import { asResult, type Failure } from '../base/result.js';
import { formatSize } from '../base/units.js';
import { SpecReader } from '../catalog/discover.js';
import { recordEvent } from '../catalog/journal.js';
import { refuseRootInUsersCatalog } from '../catalog/owner.js';
import { openSite } from '../catalog/site.js';
import type { WriterOptions } from '../catalog/writer-lock.js';
import { describeDeletionBlockers } from '../deletion/blocker.js';
import { TreeMeter } from '../deletion/measure-tree.js';
import { assess, type Candidate, type CandidateIdentity, classOf } from './assess.js';
import { type AuditOptions, freeze } from './audit.js';
import { forgetSpentFootprints } from './forget.js';
import { type FreeSpace, watchFreeSpace } from './free-space.js';
import { type Kind, KINDS } from './kinds.js';
import { type GcManifest, readManifestFile } from './manifest.js';
import { Survey } from './survey.js';

export interface ApplyOptions extends AuditOptions, WriterOptions {
  /** A file from an audit, or `-`. Without one, a set of `kinds` is frozen now. */
  manifest?: string | undefined;
  only?: readonly string[] | undefined;
  /** Stop once this much has been reclaimed. */
  targetBytes?: number | undefined;
}

export interface ReceiptEntry {
  id: string;
  kind: Kind;
  path: string;
}

/** `not-safe`: the audit did not class it `safe_now`. `changed`: it did, but the facts have moved since. */
export type SkipCode = 'not-safe' | 'changed' | 'gone' | 'unknown' | 'target-reached';

export interface GcReceipt {
  schema: 'tenure.gc-apply.v1';
  /** `failed`: a removal failed. `incomplete`: a read did. */
  status: 'ok' | 'incomplete' | 'failed';
  catalog: string;
  host: string;
  manifestDigest: string;
  removed: (ReceiptEntry & { bytes: number; recovery: string })[];
  skipped: (ReceiptEntry & { code: SkipCode; reason: string })[];
  failed: (ReceiptEntry & { reason: string })[];
  reclaimedBytes: number;
  targetBytes: number | null;
  freeSpace: FreeSpace[];
  errors: string[];
}

export type GcApplyResult = GcReceipt | Failure<'tenure.gc-apply.v1'>;

type Skip = { code: SkipCode; reason: string };

/** Removes the `safe_now` candidates of a frozen set, each only if it still is what was judged. */
export function applyGc(options: ApplyOptions): Promise<GcApplyResult> {
  return asResult('tenure.gc-apply.v1', async () => {
    const site = openSite(options);
    refuseRootInUsersCatalog(site.catalog);
    const reader = new SpecReader(site);
    const isOwnAudit = options.manifest === undefined;
    const manifest =
      options.manifest === undefined
        ? await freeze(reader, options)
        : readManifestFile(site, options.manifest);
    const chosen = choose(manifest, options.only);
    const takeSurvey = (): Promise<Survey> =>
      Survey.take(reader, { graceMs: manifest.scope.graceMs, lockTimeoutMs: options.lockTimeoutMs });
    const lookAtFreeSpace = watchFreeSpace([
      site.catalog,
      ...chosen.flatMap((one) => (one.class === 'safe_now' ? one.path : [])),
    ]);
    const { targetBytes = null } = options;
    const { removed, skipped, failed }: Pick<GcReceipt, 'removed' | 'skipped' | 'failed'> = {
      removed: [],
      skipped: [],
      failed: [],
    };
    const errors = isOwnAudit ? [...manifest.errors] : [];
    const meter = new TreeMeter();
    let reclaimedBytes = 0;

    for (const [index, frozen] of chosen.entries()) {
      const { id, kind, path, agent, recovery } = frozen;
      const entry = { id, kind, path };
      const journal = (action: string, details: object): void =>
        recordEvent(site, {
          type: 'gc',
          agent,
          message: `${action} ${kind} ${path}`,
          details: { action, ...entry, ...details },
        });
      options.onProgress?.(
        `${index + 1} of ${chosen.length}, ${formatSize(reclaimedBytes)} reclaimed: ${path}`,
      );
      if (frozen.class !== 'safe_now') {
        // Whoever applies an earlier audit has been told of its unknowns already.
        const code = frozen.class === 'unknown' && (isOwnAudit || options.only) ? 'unknown' : 'not-safe';
        skipped.push({ ...entry, code, reason: frozen.reasons.join('; ') });
      } else if (targetBytes !== null && reclaimedBytes >= targetBytes)
        skipped.push({
          ...entry,
          code: 'target-reached',
          reason: `the target of ${formatSize(targetBytes)} was reached`,
        });
      else
        try {
          const outcome = await removeIfUnchanged(frozen, meter, takeSurvey);
          if ('code' in outcome) skipped.push({ ...entry, ...outcome });
          else {
            removed.push({ ...entry, ...outcome, recovery });
            reclaimedBytes += outcome.bytes;
          }
          journal('code' in outcome ? 'skipped' : 'removed', { ...outcome, recovery });
        } catch (error) {
          failed.push({ ...entry, reason: messageOf(error) });
          journal('failed to remove', { reason: messageOf(error) });
        }
    }

    options.onProgress?.('looking for agents that have left nothing');
    await takeSurvey()
      .then(forgetSpentFootprints)
      .catch((error) => errors.push(messageOf(error)));
    const isIncomplete = errors.length > 0 || skipped.some(({ code }) => code === 'unknown');
    const status = failed.length > 0 ? 'failed' : isIncomplete ? 'incomplete' : 'ok';
    const summary = {
      manifestDigest: manifest.digest,
      reclaimedBytes,
      targetBytes,
      freeSpace: lookAtFreeSpace(),
    };
    const counts = { removed: removed.length, skipped: skipped.length, failed: failed.length };
    const message = `reclaimed ${formatSize(reclaimedBytes)}: ${counts.removed} removed, ${counts.skipped} skipped, ${counts.failed} failed`;
    recordEvent(site, { type: 'gc', message, details: { action: 'receipt', status, ...counts, ...summary } });
    return { status, ...site, removed, skipped, failed, ...summary, errors };
  });
}

function choose({ candidates }: GcManifest, only: readonly string[] | undefined): Candidate[] {
  const missing = only?.find((id) => !candidates.some((candidate) => candidate.id === id));
  if (missing !== undefined)
    throw new TenureError(
      'not-found',
      `The manifest has no candidate ${JSON.stringify(missing)}, so nothing was removed. Give --only an id from it.`,
    );
  return candidates
    .filter(({ id }) => only?.includes(id) ?? true)
    .sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind));
}

async function removeIfUnchanged(
  frozen: Candidate,
  meter: TreeMeter,
  takeSurvey: () => Promise<Survey>,
): Promise<{ bytes: number } | Skip> {
  const isThere = (): boolean => ifPresent(() => fs.lstatSync(frozen.path)) !== undefined;
  const fresh = await assess(frozen.kind, frozen.path, meter, takeSurvey);
  if (!fresh)
    return isThere()
      ? { code: 'changed', reason: `it is no longer a ${frozen.kind} that gc may offer` }
      : { code: 'gone', reason: 'it is already gone' };
  const { candidate, remove } = fresh;
  if (!remove)
    return {
      code: candidate.class === 'unknown' ? 'unknown' : 'changed',
      reason: candidate.reasons.join('; '),
    };
  const drift = describeDrift(frozen.identity, candidate.identity);
  if (drift !== undefined) return { code: 'changed', reason: drift };

  const blockers = (await remove()) ?? [];
  if (blockers.length > 0)
    return {
      code: classOf(blockers) === 'unknown' ? 'unknown' : 'changed',
      reason: describeDeletionBlockers(blockers),
    };
  if (isThere())
    throw new TenureError('io', 'It is there again after its removal; something may still be writing to it.');
  return { bytes: candidate.bytes };
}

function describeDrift(before: CandidateIdentity | null, now: CandidateIdentity | null): string | undefined {
  if (!before || before.device !== now?.device || before.inode !== now.inode)
    return 'it was replaced after the audit';
  return before.gitHead === now.gitHead ? undefined : `its head moved to ${now.gitHead} after the audit`;
}
