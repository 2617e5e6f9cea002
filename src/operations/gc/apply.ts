import { messageOf, TenureError } from '../../base/errors.js';
import { toFailure } from '../../base/result.js';
import { formatSize } from '../../base/units.js';
import { recordEvent } from '../../catalog/journal.js';
import { refuseRootInUsersCatalog } from '../../catalog/owner.js';
import { openSite } from '../../catalog/site.js';
import { SpecReader } from '../../runtime/observe/discover.js';
import { LOCK_TIMEOUT } from '../table/common-fields.js';
import { list, size, text, type Values } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';
import type { Candidate } from './assess.js';
import { freeze, type GcContext } from './audit.js';
import { forgetSpentFootprints } from './forget.js';
import { type FreeSpace, volumeOf, watchFreeSpace } from './free-space.js';
import { type GcManifest, readManifestFile } from './manifest.js';
import { Remover, type Skip } from './remover.js';
import { type Kind, KINDS, PROGRESS, SCOPE } from './scope.js';
import { Survey } from './survey.js';

export interface ReceiptEntry {
  id: string;
  kind: Kind;
  path: string;
}

export interface GcTimings {
  /** ISO 8601. */
  startedAt: string;
  /** Making the manifest, or reading it. */
  auditMs: number;
  /** Judging the candidates again. */
  checkMs: number;
  removeMs: number;
  totalMs: number;
}

export interface GcReceipt {
  /** `failed`: a removal failed. `incomplete`: a read did. */
  status: 'ok' | 'incomplete' | 'failed';
  catalog: string;
  host: string;
  manifestDigest: string;
  removed: (ReceiptEntry & { bytes: number; recovery: string; durationMs: number })[];
  skipped: (ReceiptEntry & Skip)[];
  failed: (ReceiptEntry & { reason: string })[];
  reclaimedBytes: number;
  targetBytes: number | null;
  freeSpace: FreeSpace[];
  timings: GcTimings;
  errors: string[];
}

const msSince = (startMs: number): number => Math.round(performance.now() - startMs);

const INPUT = {
  manifest: text('FILE', 'Remove what gc --output listed as safe; - is standard input'),
  only: list(
    text('ID...', "Only these of the manifest's candidates, or these conversations", { greedy: true }),
  ),
  ...SCOPE,
  targetBytes: size('Stop once this much is reclaimed, such as 30GiB'),
  lockTimeoutMs: LOCK_TIMEOUT,
};

/** Removes the `safe_now` candidates of a frozen set, each only if it still is what was judged. */
async function applyGc(input: Values<typeof INPUT>, context: GcContext): Promise<GcReceipt> {
  const { signal, events } = context;
  if (input.manifest === undefined && !input.kinds?.length)
    throw new TenureError(
      'usage',
      'Say what to remove, with --manifest or --kind. See: tenure gc apply --help',
    );
  if (input.only && input.kinds && !input.kinds.includes('conversation'))
    throw new TenureError('usage', '--kind and --only cannot be used together.');
  const [startedAt, startMs] = [new Date().toISOString(), performance.now()];
  const site = openSite(context.site);
  refuseRootInUsersCatalog(site.catalog);
  const reader = new SpecReader(site);
  const isOwnAudit = input.manifest === undefined;
  // All is measured, so that the next candidate can stand in for one that is skipped.
  const manifest =
    input.manifest === undefined
      ? await freeze(reader, { ...input, targetBytes: undefined }, context)
      : readManifestFile(site, input.manifest);
  const auditMs = msSince(startMs);
  const chosen = choose(manifest, input.only);
  const targetBytes = input.targetBytes ?? manifest.targetBytes;
  const { lockTimeoutMs, askRegistry, acceptUnproven } = input;
  const takeSurvey = (): Promise<Survey> =>
    Survey.take(reader, { ...manifest.scope, lockTimeoutMs, signal, askRegistry, acceptUnproven });
  const refusalOf = ({ kind, class: name, reasons }: Candidate): Skip | undefined => {
    // Whoever applies an earlier audit has been told of its unknowns already.
    const code = name === 'unknown' && (isOwnAudit || input.only) ? 'unknown' : 'not-safe';
    if (name !== 'safe_now') return { code, reason: reasons.join('; ') };
    if (kind !== 'conversation' || (input.only && targetBytes === null)) return undefined;
    return {
      code: 'not-named',
      reason: 'a conversation goes only if --only names it, and never for a --target',
    };
  };
  const approved = chosen.filter((one) => !refusalOf(one));
  const lookAtFreeSpace = watchFreeSpace([
    volumeOf(site.catalog),
    ...approved.flatMap(({ volume }) => volume ?? []),
  ]);
  const remover = new Remover(approved, takeSurvey);
  const removed: GcReceipt['removed'] = [];
  const skipped: GcReceipt['skipped'] = [];
  const failed: GcReceipt['failed'] = [];
  const errors = isOwnAudit ? [...manifest.errors] : [];
  let reclaimedBytes = 0;

  for (const [index, frozen] of chosen.entries()) {
    // A removal that has begun is finished, and gets its line in the receipt.
    if (signal.aborted) break;
    const { id, kind, path, agent, recovery } = frozen;
    const entry = { id, kind, path };
    const journal = (action: string, details: object): void =>
      recordEvent(site, {
        type: 'gc',
        agent,
        message: `${action} ${kind} ${path}`,
        details: { action, ...entry, ...details },
      });
    events.onProgress?.(`${index + 1} of ${chosen.length}, ${formatSize(reclaimedBytes)} reclaimed: ${path}`);
    const refusal = refusalOf(frozen);
    if (refusal) skipped.push({ ...entry, ...refusal });
    else if (targetBytes !== null && reclaimedBytes >= targetBytes && !remover.hasTaken(frozen))
      skipped.push({
        ...entry,
        code: 'target-reached',
        reason: `the target of ${formatSize(targetBytes)} was reached`,
      });
    else
      try {
        const turnAtMs = performance.now();
        const outcome = await remover.remove(frozen);
        if ('code' in outcome) skipped.push({ ...entry, ...outcome });
        else {
          removed.push({ ...entry, ...outcome, recovery, durationMs: msSince(turnAtMs) });
          reclaimedBytes += outcome.bytes;
        }
        journal('code' in outcome ? 'skipped' : 'removed', { ...outcome, recovery });
      } catch (error) {
        // The wait for the lock was ended, so nothing of this one was touched.
        if (toFailure('', error).code === 'aborted') break;
        failed.push({ ...entry, reason: messageOf(error) });
        journal('failed to remove', { reason: messageOf(error) });
      }
  }

  events.onProgress?.('looking for agents that have left nothing');
  await takeSurvey()
    .then(forgetSpentFootprints)
    .catch((error) => errors.push(messageOf(error)));
  const isIncomplete = signal.aborted || errors.length > 0 || skipped.some(({ code }) => code === 'unknown');
  const status = failed.length > 0 ? 'failed' : isIncomplete ? 'incomplete' : 'ok';
  const [checkMs, removeMs] = [Math.round(remover.checkMs), Math.round(remover.removeMs)];
  const summary = {
    manifestDigest: manifest.digest,
    reclaimedBytes,
    targetBytes,
    freeSpace: lookAtFreeSpace(),
    timings: { startedAt, auditMs, checkMs, removeMs, totalMs: msSince(startMs) },
  };
  const counts = { removed: removed.length, skipped: skipped.length, failed: failed.length };
  const message = `reclaimed ${formatSize(reclaimedBytes)}: ${counts.removed} removed, ${counts.skipped} skipped, ${counts.failed} failed`;
  recordEvent(site, { type: 'gc', message, details: { action: 'receipt', status, ...counts, ...summary } });
  if (signal.aborted)
    throw new TenureError('aborted', `It was aborted, having ${message}.`, { removed, skipped, failed });
  return { status, ...site, removed, skipped, failed, ...summary, errors };
}

function choose({ candidates }: GcManifest, only: readonly string[] | undefined): Candidate[] {
  const isNamed = ({ id, conversationId }: Candidate, name: string): boolean =>
    id === name || conversationId === name;
  const missing = only?.find((name) => !candidates.some((one) => isNamed(one, name)));
  if (missing !== undefined)
    throw new TenureError(
      'not-found',
      `The manifest has no candidate ${JSON.stringify(missing)}, so nothing was removed. Give --only an id from it.`,
    );
  return candidates
    .filter((one) => only?.some((name) => isNamed(one, name)) ?? true)
    .sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind));
}

export default defineOperation({
  summary: 'Remove what is safe to reclaim, checking each thing again first',
  effect: 'writes',
  onCluster: 'local-only',
  input: INPUT,
  exclusive: (['kinds', 'graceMs', 'repos', 'roots', 'maxDepth'] as const).map(
    (key) => ['manifest', key] as const,
  ),
  events: PROGRESS,
  run: applyGc,
});
