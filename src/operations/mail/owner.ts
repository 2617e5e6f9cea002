import { join } from 'node:path';
import { TenureError } from '../../base/errors.js';
import { type FileRead, Folder } from '../../catalog/mail/folder.js';
import type { BoxName } from '../../catalog/mail/mailbox.js';
import { actorOf, type Address, AddressBook } from '../../supervisor/mail/addresses.js';
import type { Values } from '../table/fields.js';
import type { Context } from '../table/operation.js';
import { OWNER } from './fields.js';

type Owner = Values<typeof OWNER>;

/** Whose mail a command is about. */
export async function openMailbox(owner: Owner, { site, environment }: Context): Promise<Address> {
  const book = await AddressBook.open(site, owner.allowFlat);
  return owner.id === undefined ? book.findSender(actorOf(owner, environment)) : book.find(owner.id);
}

/** A folder among an agent's own files. */
export async function openFolder(
  owner: Owner,
  { site, environment }: Context,
  name: 'context' | 'links',
): Promise<{ owner: string; folder: Folder }> {
  const book = await AddressBook.open(site, owner.allowFlat);
  const agent = book.findAgent(owner.id ?? actorOf(owner, environment));
  return { owner: agent.name, folder: new Folder(book.catalog, join(agent.folder, name)) };
}

export function noSuchMessage({ name }: Address, filename: string, box?: BoxName): TenureError {
  return new TenureError('not-found', `${name} has no message ${filename}${box ? ` in its ${box}` : ''}.`);
}

export function requireMessage(owner: Address, filename: string, box?: BoxName): FileRead & { box: BoxName } {
  const found = owner.mailbox.find(filename, box && [box]);
  if (found) return found;
  throw noSuchMessage(owner, filename, box);
}

/* What an agent writes down for its later self, in `context/`: its present state, and its decisions. */

export const NOW = 'now.md';
export const PREVIOUS = 'now.previous.md';
export const DECISIONS = 'decisions';
