import fs from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { errnoOf, ifPresent, messageOf, TenureError, tolerate } from '../../base/errors.js';
import { listFolder, lstatIfPresent, makeFolderDurably, randomName, syncFolder } from '../../base/files.js';
import { remembered } from '../../base/memory.js';
import type { Declarations } from '../../catalog/declarations.js';
import {
  closeDeparture,
  type Departure,
  departuresFolder,
  encodeDeparture,
  isRewritten,
  keyOfAgent,
  knownBy,
  openDepartures,
  ownFilesIn,
  readUnpublishTimes,
} from '../../catalog/departures.js';
import { DigestKey } from '../../catalog/digest-key.js';
import { intactFootprint, readFootprint } from '../../catalog/footprint.js';
import { timeOf } from '../../catalog/mail/names.js';
import { forgetNotices } from '../../catalog/mail/notices.js';
import { assetsOfSet } from '../../catalog/membership.js';
import { refuseRootInUsersCatalog } from '../../catalog/owner.js';
import { hostPath, logPath, logsFolder, seatFolder, type Site } from '../../catalog/paths.js';
import { digestOfPlainFile, digestOnDisk, refuseSymlinks } from '../../catalog/spec-file.js';
import { settleTakenSpecs, type Transaction } from '../../catalog/transaction.js';
import { removeTimes } from '../../runtime/log/times.js';
import { forgetContainment } from '../../runtime/observe/containment.js';
import { readHistories, removeHistory } from '../../runtime/observe/history.js';
import { promptFiles } from '../../runtime/prompts/store.js';
import { readRecords } from '../../runtime/record-store.js';
import type { AgentId } from '../../spec/place.js';

/*
 * An agent that takes the name of an unpublished one starts empty. Whoever first launches it, or touches its files, moves
 * what the departure lists to `resources/previous/<time>/`. That takes no lock, and each step may be repeated.
 */

interface Past {
  /** Of the seats that have a departure. */
  keys: Set<string>;
  unpublishTimesByHost: Map<string, Map<string, number>>;
}

/** A departure comes before the next spec, so one look serves for all the specs of a read. */
const pastByRead = new WeakMap<Declarations, Past>();

/** Puts away what a declared agent's predecessor left. Gives where, if this call has moved anything. */
export function clearSeat(declarations: Declarations, id: AgentId): string | undefined {
  const file = declarations.byBusId.get(id.busId)?.[0]?.file;
  if (!file) return undefined;
  const site = { ...declarations.site, host: id.host };
  const departures = departuresOf(declarations, site, id);
  // The spec that was read may be the one that has just left.
  if (departures.length === 0 || !lstatIfPresent(file.path)) return undefined;
  // On a cluster's node each agent has a catalog of its own, and only a move unpublishes it.
  if (lstatIfPresent(hostPath(site, 'cluster.json'))) return undefined;
  // git may have brought the new agent from a clone where a set gave it the same assets.
  return putAwayAll(site, id, departures, new Map(assetsOfSet(site.catalog, id)));
}

/**
 * For a publisher that finds no spec: all that is there is an earlier agent's, but for what equals a file that it brings.
 * `brought` has the digests of those, by their paths in the seat. A file that one of `assets` will replace is kept too.
 */
export function clearEmptySeat(
  transaction: Transaction,
  site: Site,
  id: AgentId,
  brought: ReadonlyMap<string, string>,
  assets: string[],
): string | undefined {
  const seat = seatFolder(site.catalog, id.host, id.identity);
  const key = keyOfAgent(site.catalog, id);
  const differs = (path: string): boolean => {
    const stat = lstatIfPresent(join(seat, path));
    return (
      !!stat && !(brought.has(path) && stat.isFile() && digestOnDisk(join(seat, path)) === brought.get(path))
    );
  };
  const paths = ownFilesIn(seat).filter(differs);
  const atMs = openDepartures(site.catalog, key).at(-1)?.atMs ?? Date.now();
  const replaced = assets.filter(differs);
  const previous = previousFolder(join(seat, 'resources'), atMs);
  for (const path of replaced) {
    const copy = join(previous, 'assets', path);
    refuseSymlinks(site.catalog, copy);
    makeFolderDurably(dirname(copy));
    tolerate(['EEXIST'], () => fs.linkSync(join(seat, path), copy));
    syncFolder(dirname(copy));
  }
  const ofSet = assetsOfSet(site.catalog, id);
  if (
    paths.length + ofSet.length + promptFiles(site, id.busId).length > 0 ||
    runtimeIdsOf(site, id).length > 0
  ) {
    const folder = departuresFolder(site.catalog, key);
    makeFolderDurably(folder);
    // Through the fence, since a list that is made after another's publish would hold that agent's mail.
    transaction.write(join(folder, `${atMs}-${randomName()}.json`), encodeDeparture(seat, paths, ofSet));
  }
  const moved = putAwayAll(site, id, openDepartures(site.catalog, key), brought);
  return replaced.length > 0 ? previous : moved;
}

/** Whether a launch of the agent is on record, as after a spec was deleted by hand. The next spec adopts it. */
export function hasLaunches(site: Site, id: AgentId): boolean {
  return readRecords(site, runtimeIdsOf(site, id)).records.some(({ claim }) => claim?.agent === id.busId);
}

export function describeSuccession(previous: string): string {
  return `it starts empty; what an earlier agent of this name left is in ${previous}`;
}

function departuresOf(declarations: Declarations, site: Site, id: AgentId): Departure[] {
  const past = remembered(pastByRead, declarations, () => {
    settleTakenSpecs(site.catalog);
    return { keys: new Set(listFolder(departuresFolder(site.catalog))), unpublishTimesByHost: new Map() };
  });
  const key = past.keys.size > 0 ? keyOfAgent(site.catalog, id) : '';
  if (past.keys.has(key)) return openDepartures(site.catalog, key);

  // Release 0.1 left only a receipt. An agent that it has launched since keeps what it has been working with.
  const atMs = remembered(past.unpublishTimesByHost, site.host, () => readUnpublishTimes(site)).get(id.busId);
  if (atMs === undefined) return [];
  const footprint = readFootprint(site, id.busId);
  const isLaunched = footprint !== 'missing' && (footprint === 'damaged' || !footprint.unpublished);
  return isLaunched ? [] : [{ atMs, files: null }];
}

function runtimeIdsOf(site: Site, { busId }: AgentId): string[] {
  return intactFootprint(site, busId)?.runtimeIds ?? [];
}

/** By their paths in the seat, the files that the new agent has come with. */
type Brought = ReadonlyMap<string, unknown>;

function putAwayAll(site: Site, id: AgentId, departures: Departure[], brought: Brought): string | undefined {
  try {
    return departures.map((departure) => putAway(site, id, departure, brought)).findLast(Boolean);
  } catch (error) {
    if (errnoOf(error) === undefined) throw error;
    throw new TenureError(
      'io',
      `What an earlier ${id.busId} left in its seat cannot be put away: ${messageOf(error)}`,
    );
  }
}

function putAway(site: Site, id: AgentId, departure: Departure, brought: Brought): string | undefined {
  const { catalog } = site;
  refuseRootInUsersCatalog(catalog);
  const { atMs, files } = departure;
  const seat = seatFolder(catalog, id.host, id.identity);
  const previous = previousFolder(join(seat, 'resources'), atMs);
  // Not in the seat, which git may carry.
  const previousLogs = previousFolder(logsFolder(catalog), atMs);
  const isOlder = (path: string): boolean => Math.floor(lstatIfPresent(path)?.mtimeMs ?? Infinity) <= atMs;
  // git or a file sync may have brought it from another machine since.
  const wasInTransit = (path: string): boolean =>
    dirname(path) === 'resources/inbox' && timeOf(basename(path)) < atMs;

  const left = ownFilesIn(seat).filter(
    (path) => wasInTransit(path) || (files?.has(knownBy(seat, path)) ?? isOlder(join(seat, path))),
  );
  const moves = left.map((path) => ({
    from: join(seat, path),
    to: join(previous, path.replace(/^resources\//, '')),
    move: isRewritten(path) ? moveOnce : fs.renameSync,
  }));
  const assets = unchangedAssets(catalog, seat, departure).filter((path) => !brought.has(path));
  for (const path of assets)
    moves.push({ from: join(seat, path), to: join(previous, 'assets', path), move: moveOnce });
  for (const folder of foldersOf(moves)) refuseSymlinks(catalog, folder);
  const runtimeIds = runtimeIdsOf(site, id);
  const logs = runtimeIds.flatMap((runtimeId) => ['', '.1'].map((end) => logPath(catalog, runtimeId) + end));
  for (const from of logs.filter(isOlder)) {
    removeTimes(from);
    moves.push({ from, to: join(previousLogs, basename(from)), move: moveOnce });
  }
  for (const path of promptFiles(site, id.busId).filter(isOlder))
    moves.push({
      from: path,
      to: join(previousLogs, 'prompts', relative(hostPath(site, 'prompts'), path)),
      move: fs.renameSync,
    });
  for (const folder of new Set(moves.map(({ to }) => dirname(to)))) makeFolderDurably(folder);
  for (const { from, to, move } of moves) ifPresent(() => move(from, to));
  for (const folder of foldersOf(moves)) syncFolder(folder);

  for (const [runtimeId, history] of readHistories(site, runtimeIds))
    if ('agent' in history && history.agent === id.busId) removeHistory(site, runtimeId);
  forgetNotices(site, id.busId);
  forgetContainment(site, id.busId);
  const folder = departuresFolder(catalog, keyOfAgent(catalog, id));
  makeFolderDurably(folder);
  closeDeparture(folder, departure);
  if (moves.length === 0) return undefined;
  return left.length + assets.length > 0 ? previous : previousLogs;
}

/** One that differs from what its set wrote may have been put there for the new agent. */
function unchangedAssets(catalog: string, seat: string, { assets = [] }: Departure): string[] {
  const key = new DigestKey(catalog);
  return assets.flatMap(([path, digests]) => {
    const digest = digestOfPlainFile(seat, path);
    return digest !== null && key.isAmong(digest, digests) ? path : [];
  });
}

function previousFolder(parent: string, atMs: number): string {
  return join(parent, 'previous', new Date(atMs).toISOString().replaceAll(':', '-'));
}

function foldersOf(moves: { from: string; to: string }[]): Set<string> {
  return new Set(moves.flatMap(({ from, to }) => [dirname(from), dirname(to)]));
}

/** For a name that the new agent writes too. If this process was paused until then, that file stays or is put back. */
function moveOnce(from: string, to: string): void {
  tolerate(['EEXIST'], () => fs.linkSync(from, to));
  const isOld = (path: string): boolean => fs.lstatSync(path).ino === fs.lstatSync(to).ino;
  if (!isOld(from)) return;
  const taken = `${to}.${randomName()}`;
  fs.renameSync(from, taken);
  if (!isOld(taken)) tolerate(['EEXIST'], () => fs.linkSync(taken, from));
  if (fs.lstatSync(taken).nlink > 1) fs.unlinkSync(taken);
}
