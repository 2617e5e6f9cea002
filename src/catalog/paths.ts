import fs from 'node:fs';
import { join } from 'node:path';
import { tolerate } from '../base/errors.js';
import { listFolder, makeFolder, PRIVATE_FOLDER, writeFile } from '../base/files.js';
import { SPEC_FILE_NAME } from '../spec/defaults.js';

/** A symbol, so that it goes along when a site is spread into options, but never into JSON. */
export const REPHRASE = Symbol('rephrase');

export const IMPLIED = Symbol('implied');

/** One host of one catalog. `openSite` makes `catalog` the real path. */
export interface Site {
  catalog: string;
  host: string;
  /** Where messages are read on another machine: turns a command for this catalog into one that works there. */
  [REPHRASE]?: (words: string[], local: string) => string;
  /** Where messages are only shown to the person at a shell: what a command there acts on if it names nothing. */
  [IMPLIED]?: { catalog: string | undefined; host: string } | undefined;
}

export function privateFolder(catalog: string): string {
  return join(catalog, '.tenure');
}

export function seatFolder(catalog: string, host: string, identity: string): string {
  return join(catalog, 'agents', host, identity);
}

export function canonicalSpecPath(catalog: string, host: string, identity: string): string {
  return join(seatFolder(catalog, host, identity), SPEC_FILE_NAME);
}

export function logsFolder(catalog: string): string {
  return join(catalog, 'logs');
}

export function logPath(catalog: string, runtimeId: string): string {
  return join(logsFolder(catalog), `${runtimeId}.log`);
}

function hostsFolder(catalog: string): string {
  return join(privateFolder(catalog), 'hosts');
}

/** The hosts that anything was ever stored for. */
export function listHosts(catalog: string): string[] {
  return listFolder(hostsFolder(catalog)).filter((name) => !name.startsWith('.'));
}

type HostEntry =
  | 'stamp.json'
  | 'tasks'
  | 'staging'
  | 'servers'
  | 'keepers'
  | 'keepers.log'
  | 'history'
  | 'pipes'
  | 'terminals'
  | 'footprints'
  | 'replaced'
  | 'worktrees'
  | 'changes'
  | 'setups'
  | 'ports'
  | 'discarded'
  | 'conversations'
  | 'prompts'
  | 'rules'
  | 'owners'
  | 'usage'
  | 'slots'
  | 'over-budget'
  | 'daemons'
  | 'doubts'
  | 'containment'
  | 'supervisor'
  | 'supervisor.log'
  | 'starting'
  | 'notices'
  | 'notified.json'
  | 'outbox'
  | 'hooks'
  | 'help'
  | 'adapters'
  | 'bin'
  | 'cluster.json'
  | 'journal.jsonl'
  | 'receipts.jsonl'
  | 'parse-cache.json';

export function hostPath({ catalog, host }: Site, entry: HostEntry, ...below: string[]): string {
  return [catalog, '.tenure/hosts', host, entry, ...below].join('/');
}

export function pipePath(site: Site, tag: string): string {
  return hostPath(site, 'pipes', tag);
}

export function lastViewerPath(site: Site, runtimeId: string): string {
  return hostPath(site, 'terminals', `${runtimeId}.json`);
}

export function lastLookPath(site: Site, runtimeId: string): string {
  return hostPath(site, 'terminals', `${runtimeId}.last`);
}

/** A whole bus id may be too long for a file name, so an agent's files go by this. */
export function identityOf({ host }: Site, busId: string): string {
  return busId.slice(host.length + 1);
}

/** Creates a folder that only its owner can enter and that git ignores. */
export function ensureIgnoredFolder(path: string): void {
  tolerate(['EEXIST'], () => fs.mkdirSync(path, PRIVATE_FOLDER));
  const ignore = join(path, '.gitignore');
  // The size is checked because a crash may have left the file empty.
  if (!fs.statSync(ignore, { throwIfNoEntry: false })?.size) writeFile(ignore, '*\n');
}

export function ensureHostFolder(site: Site, ...entries: HostEntry[]): void {
  ensureIgnoredFolder(privateFolder(site.catalog));
  makeFolder(join(hostsFolder(site.catalog), site.host));
  for (const entry of entries) makeFolder(hostPath(site, entry));
}
