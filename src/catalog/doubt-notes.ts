import fs from 'node:fs';
import { dirname } from 'node:path';
import { ifPresent } from '../base/errors.js';
import {
  listFolder,
  lstatIfPresent,
  makeFolder,
  makeFolderDurably,
  syncFolder,
  writeFile,
} from '../base/files.js';
import { bootId } from '../platform/machine.js';
import { hostPath, identityOf, type Site } from './paths.js';
import type { Transaction } from './transaction.js';

/*
 * What may go on of an agent once its launch records are gone. Each note is an empty file whose path says all,
 * so that none can be torn, and writers need no lock.
 */

export interface ServerNote {
  /** The bus id, for a stray. */
  runtimeId: string;
  /** Such as `codex --remote`. */
  call: string;
}

/** A process that has escaped may be the agent's if it has this trace, and started no earlier. */
export interface TraceNote {
  /** Null if the launch had none. */
  trace: number | null;
  sinceTicks: number;
}

/** Stands for a launch that could be given no trace. */
const UNTRACED = 'untraced';

function pathOf(site: Site, busId: string, ...below: string[]): string {
  return hostPath(site, 'doubts', identityOf(site, busId), ...below);
}

function addNote(path: string): void {
  if (fs.statSync(path, { throwIfNoEntry: false })) return;
  makeFolderDurably(dirname(path));
  writeFile(path, '');
  syncFolder(dirname(path));
}

/** Every launch does this, so that having no note can be told from a launch by a release that wrote none. */
export function beginNotes(site: Site, busId: string): void {
  makeFolder(pathOf(site, busId));
}

export function hasBegunNotes(site: Site, busId: string): boolean {
  return ifPresent(() => fs.statSync(pathOf(site, busId))) !== undefined;
}

export function noteServers(site: Site, busId: string, runtimeId: string, calls: string[]): void {
  for (const call of calls) addNote(pathOf(site, busId, 'servers', runtimeId, call));
}

export function notedServers(site: Site, busId: string): ServerNote[] {
  return listFolder(pathOf(site, busId, 'servers')).flatMap((runtimeId) =>
    listFolder(pathOf(site, busId, 'servers', runtimeId)).map((call) => ({ runtimeId, call })),
  );
}

export function noteTrace(site: Site, busId: string, { trace, sinceTicks }: TraceNote): void {
  if (!notedTraces(site, busId).some((note) => note.trace === trace && note.sinceTicks <= sinceTicks))
    addNote(pathOf(site, busId, bootId(), 'traces', `${trace ?? 0}.${sinceTicks}`));
}

/** Those of this boot. */
export function notedTraces(site: Site, busId: string): TraceNote[] {
  return listFolder(pathOf(site, busId, bootId(), 'traces')).map((name) => {
    const [trace, sinceTicks] = name.split('.').map(Number);
    return { trace: trace || null, sinceTicks: sinceTicks || 0 };
  });
}

export function noteUntraced(site: Site, busId: string): void {
  addNote(pathOf(site, busId, bootId(), UNTRACED));
}

export function ranUntraced(site: Site, busId: string): boolean {
  return listFolder(pathOf(site, busId, bootId())).includes(UNTRACED);
}

/** After an unpublish. */
export function forgetDoubts(transaction: Transaction, site: Site, busId: string): void {
  transaction.discard(pathOf(site, busId));
}

/** For a new agent of the same name. The other notes stay, since they count only while a process lives. */
export function forgetServerWork(transaction: Transaction, site: Site, busId: string): void {
  const path = pathOf(site, busId, 'servers');
  if (lstatIfPresent(path)) transaction.discard(path);
}
