import fs from 'node:fs';
import { pipePath, type Site } from '../../catalog/paths.js';
import type { Launch } from '../judge.js';
import type { KeeperPool } from '../keeper/pool.js';
import { userManagerFor } from '../user-manager.js';

/** It writes to a pipe that no keeper reads, and will wait once that is full. */
export function isOutputUnread(site: Site, { record, members, reader }: Launch): boolean {
  if (!record.claim?.isPiped || members.length === 0 || reader !== 'gone') return false;
  return fs.lstatSync(pipePath(site, record.tag), { throwIfNoEntry: false }) !== undefined;
}

/** Hands these launches' pipes to a keeper. Gives what went wrong. */
export async function pickUpOutput(pool: KeeperPool, unread: Launch[]): Promise<string[]> {
  const failures = unread.map(({ record: { runtimeId, tag, readerTag } }) =>
    pool.pickUp({ runtimeId, tag, after: readerTag ?? '' }, userManagerFor(pool.site)),
  );
  return (await Promise.all(failures)).flatMap((failure) => failure ?? []);
}
