import * as v from 'valibot';
import type { OnNode } from '../../base/result.js';
import { type BoxName, headerOf, type MessageHeader, toMessage } from '../../catalog/mail/mailbox.js';
import { actorOf, AddressBook } from '../../supervisor/mail/addresses.js';
import { field, text, toggle, type Values, WHOLE_NUMBER } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';
import { OWNER } from './fields.js';
import { openMailbox } from './owner.js';

export interface MessageList extends OnNode {
  status: 'ok';
  /** A bus id, or a guest's name. */
  owner: string;
  box: BoxName;
  count: number;
  /** Oldest first. */
  messages: (MessageHeader & { body?: string })[];
  /** The `problem` of each damaged file, also of one that `from` has left out. */
  warnings: string[];
}

const INPUT = {
  ...OWNER,
  archive: toggle('List the handled ones'),
  from: text('NAME', 'Only from this sender, as it named itself'),
  sinceMs: field(
    v.number(),
    'a Unix time in milliseconds',
    'Only those sent or come after this Unix time in milliseconds',
    { value: 'MS', reader: WHOLE_NUMBER },
  ),
  includeBody: toggle('Give the bodies too'),
  orphan: toggle('List the mailbox of a sender that no spec declares, even if an agent has that name'),
};

export type ListMessagesInput = Values<typeof INPUT>;

export default defineOperation({
  summary: 'List unread messages, oldest first',
  effect: 'reads',
  onCluster: 'coordinated',
  input: INPUT,

  async run(input, context): Promise<MessageList> {
    const { from, sinceMs } = input;
    const { name: owner, mailbox } = input.orphan
      ? (await AddressBook.open(context.site)).guest(input.id ?? actorOf(input, context.environment))
      : await openMailbox(input, context);
    const box = input.archive ? 'archive' : 'inbox';
    if (box === 'inbox') mailbox.tidy();
    const messages: MessageList['messages'] = [];
    const warnings: string[] = [];
    const names = box === 'inbox' ? mailbox.unread() : mailbox.archive.names();
    for (const name of sinceMs === undefined ? names : mailbox.since(box, names, sinceMs)) {
      const read = mailbox[box].read(name);
      if (!read) continue;
      const message = toMessage(name, read);
      if (read.problem !== null) warnings.push(read.problem);
      if (from === undefined || message.from === from)
        messages.push(input.includeBody ? message : headerOf(message));
    }
    return { status: 'ok', owner, box, count: messages.length, messages, warnings };
  },
});
