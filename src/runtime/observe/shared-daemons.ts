import * as v from 'valibot';
import {
  type Daemon,
  daemonsUsedBy,
  type DaemonUse,
  daemonUsedBy,
  findDaemons,
} from '../../adapters/daemons.js';
import { isolated, recogniseTask } from '../../adapters/recognise.js';
import { TenureError } from '../../base/errors.js';
import { replaceFile } from '../../base/files.js';
import { StoredFormat } from '../../base/json.js';
import { ensureHostFolder, hostPath, identityOf, type Site } from '../../catalog/paths.js';
import type { Transaction } from '../../catalog/transaction.js';
import { bootId } from '../../platform/machine.js';
import { isAlive } from '../../platform/proc.js';
import { type ProcessEntry, scanProcesses } from '../../platform/table.js';
import type { Launch } from '../judge.js';
import { declaredTasks, type ObservedAgent } from './observation.js';

/*
 * A turn that runs in a shared daemon outlives the agent's own processes. So before a launch that may have
 * used one is stopped or forgotten, the daemons that live then are noted. The agent has not ended while they run.
 */

const FORMAT = new StoredFormat(
  1,
  v.object({
    bootId: v.string(),
    daemons: v.array(v.object({ program: v.string(), pid: v.number(), startTicks: v.number() })),
  }),
);

function notePath(site: Site, busId: string): string {
  return hostPath(site, 'daemons', `${identityOf(site, busId)}.json`);
}

/** By its record and by its live processes. `launch` is null for a stray. */
export function daemonUsesOf(
  agent: ObservedAgent,
  launch: Launch | null,
  members: ProcessEntry[],
): DaemonUse[] {
  const claim = launch?.record.claim;
  if (launch?.fromEarlierBoot || claim?.adapter?.isBeforeDaemons) return [];
  const seen = daemonsUsedBy(members);
  if (claim?.adapter !== undefined || members.length > 0)
    return [...(claim?.daemon ? [claim.daemon] : []), ...seen];
  // No adapter started it, and it is too late to ask the process itself.
  const task = declaredTasks(agent).find(({ runtimeId }) => runtimeId === launch?.record.runtimeId);
  const call = task && launch?.record.stopping.length === 0 ? recogniseTask(task) : undefined;
  const use =
    call && task && daemonUsedBy(call.adapter, isolated({ ...call, isAdapted: false }, new Map(task.env)));
  return use ? [{ ...use, home: null }] : [];
}

/** Throws if that cannot be done, since the evidence would go with the launch. */
export function noteDaemons({ site, busId }: ObservedAgent, uses: DaemonUse[]): void {
  if (uses.length === 0) return;
  const table = scanProcesses();
  if (table.error !== null) throw new TenureError('runtime-unknown', table.error);
  const known = notedDaemons(site, busId);
  const found = findDaemons(uses, table).filter(({ pid }) => !known.some((other) => other.pid === pid));
  if (found.length === 0) return;
  ensureHostFolder(site, 'daemons', 'staging');
  const text = FORMAT.encode({ bootId: bootId(), daemons: [...known, ...found] });
  replaceFile(notePath(site, busId), text, { stagingFolder: hostPath(site, 'staging') });
}

/** Those that still run. Only a power cut damages the note, and that ends the daemons too. */
export function notedDaemons(site: Site, busId: string): Daemon[] {
  const note = FORMAT.read(notePath(site, busId));
  return typeof note === 'string' || note.bootId !== bootId() ? [] : note.daemons.filter(isAlive);
}

export function forgetDaemons(transaction: Transaction, site: Site, busId: string): void {
  transaction.discard(notePath(site, busId));
}

export function describeDaemon({ program, pid }: Daemon): string {
  return `its work may go on in the shared ${program} daemon, pid ${pid}`;
}
