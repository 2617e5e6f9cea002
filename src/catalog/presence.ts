import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { ifPresent } from '../base/errors.js';
import { replaceFile } from '../base/files.js';
import { SPEC_FILE_NAME } from '../spec/defaults.js';
import type { AgentId } from '../spec/place.js';
import type { Declarations } from './declarations.js';
import { seatFolder } from './paths.js';
import { readSpecFile } from './spec-file.js';

export const SETTABLE_PRESENCES = ['available', 'busy', 'away', 'dnd', 'offline'] as const;
export type SettablePresence = (typeof SETTABLE_PRESENCES)[number];
export type Presence = SettablePresence | 'unknown';

const STALE_AFTER_MS = 15 * 60_000;

/** Beside the agent's own `agent.kdl`; for an agent that shares a folder or a file, in its seat. */
export function statusPath(declarations: Declarations, { busId, host, identity }: AgentId): string {
  const file = declarations.byBusId.get(busId)?.[0]?.file;
  const hasOwnFolder = file && basename(file.path) === SPEC_FILE_NAME && file.nodes.length <= 1;
  return join(
    hasOwnFolder ? dirname(file.path) : seatFolder(declarations.site.catalog, host, identity),
    'status',
  );
}

export function readPresence(path: string): Presence {
  const stat = ifPresent(() => fs.statSync(path));
  if (stat === undefined) return 'offline';
  if (!stat.isFile() || Date.now() - stat.mtimeMs > STALE_AFTER_MS) return 'unknown';
  const word = readSpecFile(path, 'cut').bytes.toString().trim();
  return SETTABLE_PRESENCES.find((known) => known === word) ?? 'unknown';
}

export function writePresence(path: string, presence: SettablePresence): void {
  fs.mkdirSync(dirname(path), { recursive: true });
  replaceFile(path, `${presence}\n`);
}
