import { TenureError } from '../../base/errors.js';
import { asResult } from '../../base/result.js';
import { formatMessage, toMessage } from '../../catalog/mail/mailbox.js';
import { checkFileName, timeOf } from '../../catalog/mail/names.js';
import { actorOf, AddressBook } from '../../supervisor/mail/addresses.js';
import { Correspondent } from '../../supervisor/mail/post.js';
import type { Values } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';
import { deliver, type MessageSent, type SendFailure } from './deliver.js';
import { ACTING, DRAFT, FILE_NAME } from './fields.js';
import { requireMessage } from './owner.js';

export type ReplyResult = MessageSent<'tenure.message-reply.v1'> | SendFailure<'tenure.message-reply.v1'>;

const INPUT = {
  filename: FILE_NAME,
  ...ACTING,
  ...DRAFT,
};

export type ReplyInput = Values<typeof INPUT>;

function replySubject(subject: string | null): string | undefined {
  // Another writer may have left a carriage return in it.
  const line = subject?.replaceAll('\r', ' ');
  return line === undefined || /^re:/i.test(line) ? line : `re: ${line}`;
}

export default defineOperation({
  summary: 'Answer a message of your own inbox or archive',
  effect: 'writes',
  onCluster: 'coordinated',
  input: INPUT,

  /** Answers a message's sender, who need not be declared. The original stays where it is. */
  run(input, context): Promise<ReplyResult> {
    return asResult('tenure.message-reply.v1', async () => {
      const { filename, body } = input;
      checkFileName(filename);
      const startMs = Date.now();
      const actor = actorOf(input, context.environment);
      const book = await AddressBook.open(context.site, input.allowFlat);
      const original = toMessage(filename, requireMessage(book.findSender(actor), filename));
      if (!original.from)
        throw new TenureError(
          'not-found',
          `${original.problem ?? `${filename} names no sender`}; use message send.`,
        );
      const subject = input.subject ?? replySubject(original.subject);
      const text = formatMessage(actor, { body, subject, inReplyTo: filename });
      const recipient = (await Correspondent.find(book, original.from)) ?? book.findSender(original.from);
      if (recipient.standing === 'declared' && book.hasLeftSince(recipient, timeOf(filename)))
        throw new TenureError(
          'not-found',
          `${filename} is from an earlier ${recipient.name}, which was unpublished. Nothing was sent. To write to the new one, use message send.`,
        );
      return deliver(book, recipient, text, { ...input, actor, startMs, signal: context.signal });
    });
  },
});
