import { listFolder, makeFolderDurably, replaceFile } from '../../base/files.js';
import { refuseRootInUsersCatalog } from '../../catalog/owner.js';
import { ensureHostFolder, hostPath, identityOf, type Site } from '../../catalog/paths.js';
import { dirname } from 'node:path';

export function agentPath(site: Site, busId: string, ...below: string[]): string {
  return hostPath(site, 'usage', 'agents', identityOf(site, busId), ...below);
}

export function conversationPath(site: Site, id: string, ...below: string[]): string {
  return hostPath(site, 'usage', 'conversations', id, ...below);
}

/** The bus ids of those that have a ledger, published or not. */
export function agentsWithUsage(site: Site): string[] {
  return listFolder(hostPath(site, 'usage', 'agents')).map((identity) => `${site.host}.${identity}`);
}

/** Commands that otherwise only read write here too. */
export function prepareToWrite(site: Site, path: string): void {
  refuseRootInUsersCatalog(site.catalog);
  ensureHostFolder(site, 'staging');
  makeFolderDurably(dirname(path));
}

export function store(site: Site, path: string, text: string, { durable }: { durable: boolean }): void {
  prepareToWrite(site, path);
  replaceFile(path, text, { durable, stagingFolder: hostPath(site, 'staging') });
}
