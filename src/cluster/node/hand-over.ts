import fs from 'node:fs';
import { dirname } from 'node:path';
import { ifPresent } from '../../base/errors.js';
import { lstatIfPresent, makeFolderDurably } from '../../base/files.js';
import type { Site } from '../../catalog/paths.js';
import { digestOnDisk } from '../../catalog/spec-file.js';
import { placeAssets } from '../../operations/lifecycle/assets.js';
import type { WaitOptions } from '../../operations/lifecycle/drain.js';
import type { RetireOrUnpublishResult } from '../../operations/lifecycle/retire-result.js';
import { retire, unpublish } from '../../operations/table.js';
import type { ProofOptions } from '../../runtime/observe/proof.js';
import { prepareHost } from '../../runtime/observe/start-up.js';
import { isSameVersion, type Version } from '../store/entry.js';
import { type PackedFile, unpack } from '../store/files.js';
import { carriedPaths, countWaiting, type Luggage, packLuggage } from './belongings.js';
import type { Context } from './context.js';
import { advance, retireHere, specPathOf } from './mirror.js';

/* How an agent ends on a node, and the two ends of a move. */

export type Eviction = RetireOrUnpublishResult | { status: 'superseded' };
export type EvictOptions = Pick<WaitOptions, 'timeoutMs'> & ProofOptions;

export function hasEnded({ status }: Eviction): boolean {
  return status === 'removed' || status === 'unchanged';
}

/** Stops a retired agent. An unpublish that was killed may have taken the spec, and its repeat then gives the proof. */
export function awaitEnd(
  { timeoutMs, ...request }: EvictOptions & { id: string; expectSha256: string },
  { site, signal, emit }: Context<string>,
): Promise<RetireOrUnpublishResult> {
  const options = { ...request, ...site, signal };
  return digestOnDisk(specPathOf(site, request.id)) === null
    ? unpublish(options)
    : retire({ ...options, wait: true, timeoutMs, onWaiting: (text) => void emit(text) });
}

/** Ends the agent on this node, with the proof of an unpublish. */
async function evict(
  site: Site,
  busId: string,
  version: Version,
  isTakenOver: boolean,
  options: WaitOptions & ProofOptions,
): Promise<Eviction> {
  const retired = await retireHere(site, busId, version, isTakenOver);
  if (retired === 'superseded') return { status: retired };
  // With no spec left, any that appears is a later version, and must not be retired.
  const expectSha256 = retired.sha256 ?? '0'.repeat(64);
  return retire({ ...site, ...options, id: busId, expectSha256, unpublish: true });
}

/**
 * The old node's end. It stops nothing while prompts are queued nor, unless `leaveBehind` is set, if that would part the
 * agent from its work.
 */
export async function release(
  { leaveBehind, ...options }: EvictOptions & { leaveBehind: boolean | undefined },
  { self: { busId }, site, version, signal, emit }: Context<string>,
): Promise<{ proof: Eviction | null; luggage: Luggage | null; queued?: number }> {
  const queued = countWaiting(site, busId);
  if (queued > 0) return { proof: null, luggage: null, queued };
  if (!leaveBehind) {
    const { leftBehind } = await packLuggage(site, busId, version());
    if (leftBehind.length > 0) return { proof: null, luggage: { files: [], leftBehind } };
  }
  const onWaiting = (text: string): void => void emit(text);
  const proof = await evict(site, busId, version(), false, { ...options, signal, onWaiting });
  if (!hasEnded(proof)) return { proof, luggage: null };
  // One may have been queued just before the agent was retired here.
  return { proof, luggage: await packLuggage(site, busId, version()), queued: countWaiting(site, busId) };
}

/** The new node's end, before the variable names it. A mover that was paused past a later write puts nothing here. */
export async function receive(
  { files }: { files: PackedFile[] },
  { self: { busId }, site, version, reread }: Context,
): Promise<object> {
  makeFolderDurably(dirname(specPathOf(site, busId)));
  // Only copies, from an attempt that did not finish.
  const stale = await carriedPaths(site, busId);
  const ifCurrent = async (): Promise<Version | null> => {
    const latest = await reread();
    return latest && isSameVersion(latest, version()) ? latest : null;
  };
  await advance(site, version(), ifCurrent, (transaction) => {
    for (const path of stale) if (lstatIfPresent(path)) transaction.discard(path);
    placeAssets(transaction, site.catalog, files.map(unpack));
  });
  return {};
}

/** After a take-over, a machine that comes back ends what it still runs. Null if the agent never ran here. */
export async function leave(
  site: Site,
  busId: string,
  version: Version,
  options: WaitOptions & ProofOptions,
): Promise<Eviction | null> {
  if (!ifPresent(() => fs.statSync(site.catalog))) return null;
  // A proof needs the stamp, which a supervisor may not have come to write.
  prepareHost(site, false);
  return evict(site, busId, version, true, options);
}
