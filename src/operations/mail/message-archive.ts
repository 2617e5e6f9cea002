import type { OnNode } from '../../base/result.js';
import { checkFileName } from '../../catalog/mail/names.js';
import type { Values } from '../table/fields.js';
import { type Context, defineOperation } from '../table/operation.js';
import { OWNED_FILE } from './fields.js';
import { noSuchMessage, openMailbox } from './owner.js';

export interface MessageArchived extends OnNode {
  status: 'archived';
  owner: string;
  filename: string;
}

export type ArchiveMessageInput = Values<typeof OWNED_FILE>;

/** Marks a message as handled. Safe to repeat. */
async function archiveMessage(input: ArchiveMessageInput, context: Context): Promise<MessageArchived> {
  const { filename } = input;
  checkFileName(filename);
  const owner = await openMailbox(input, context);
  if (!owner.mailbox.moveToArchive(filename)) throw noSuchMessage(owner, filename);
  return { status: 'archived', owner: owner.name, filename };
}

export default defineOperation({
  summary: 'Mark a message as handled',
  effect: 'writes',
  onCluster: 'coordinated',
  input: OWNED_FILE,
  run: archiveMessage,
});
