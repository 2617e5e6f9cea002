import { asResult } from '../../base/result.js';
import { formatMessage } from '../../catalog/mail/mailbox.js';
import { actorOf, AddressBook } from '../../supervisor/mail/addresses.js';
import { Correspondent } from '../../supervisor/mail/post.js';
import { list, operand, required, text, type Values } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';
import { deliver, type MessageSent, type SendFailure } from './deliver.js';
import { ACTING, DRAFT } from './fields.js';

export type SendMessageResult = MessageSent<'tenure.message-send.v1'> | SendFailure<'tenure.message-send.v1'>;

const INPUT = {
  to: required(operand('<id>', 'The agent that gets it')),
  ...ACTING,
  ...DRAFT,
  inReplyTo: text('NAME', 'The message that this one answers'),
  tags: list(text('A,B', 'Its tags')),
};

export type SendMessageInput = Values<typeof INPUT>;

export default defineOperation({
  summary: "Put a message in an agent's inbox, and optionally wait for the reply",
  effect: 'writes',
  onCluster: 'coordinated',
  input: INPUT,

  run(input, { site, environment, signal }): Promise<SendMessageResult> {
    return asResult('tenure.message-send.v1', async () => {
      const startMs = Date.now();
      const actor = actorOf(input, environment);
      const text = formatMessage(actor, input);
      const book = await AddressBook.open(site, input.allowFlat);
      const recipient = (await Correspondent.find(book, input.to)) ?? book.find(input.to);
      return deliver(book, recipient, text, { ...input, actor, startMs, signal });
    });
  },
});
