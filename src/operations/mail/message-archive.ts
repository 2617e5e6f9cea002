import type { OnNode } from '../../base/result.js';
import { checkFileName } from '../../catalog/mail/names.js';
import type { Values } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';
import { OWNED_FILE } from './fields.js';
import { noSuchMessage, openMailbox } from './owner.js';

export interface MessageArchived extends OnNode {
  status: 'archived';
  owner: string;
  filename: string;
}

export type ArchiveMessageInput = Values<typeof OWNED_FILE>;

export default defineOperation({
  summary: 'Mark a message as handled',
  effect: 'writes',
  onCluster: 'coordinated',
  input: OWNED_FILE,

  /** Safe to repeat. */
  async run(input, context): Promise<MessageArchived> {
    const { filename } = input;
    checkFileName(filename);
    const owner = await openMailbox(input, context);
    if (!owner.mailbox.moveToArchive(filename)) throw noSuchMessage(owner, filename);
    return { status: 'archived', owner: owner.name, filename };
  },
});
