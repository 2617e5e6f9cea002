import { TenureError } from '../../base/errors.js';
import { type Failure, type OnNode, toFailure } from '../../base/result.js';
import { throwIfAborted } from '../../base/time.js';
import type { Message } from '../../catalog/mail/mailbox.js';
import { type Address, AddressBook, refuseIfGone } from '../../supervisor/mail/addresses.js';
import { Correspondent } from '../../supervisor/mail/post.js';
import { text } from '../table/fields.js';
import { awaitReply, type ReplyWait } from './await-reply.js';

interface Receipt {
  /** A bus id, or a guest's name. */
  to: string;
  filename: string;
  path: string;
}

export interface MessageSent<Schema extends string> extends Receipt, OnNode {
  schema: Schema;
  /** With either, the message is on the disk. */
  status: 'sent' | 'replied';
  /** Null unless the call waited. It stays unread. */
  reply: Message | null;
}

/** It has a `filename` if the message was sent, and only the wait failed. */
export interface SendFailure<Schema extends string> extends Failure<Schema>, Partial<Receipt> {}

interface Sending extends ReplyWait {
  actor: string;
  /** When the command began. */
  startMs: number;
  /** Return only once a reply has come, and with it. */
  wait?: boolean | undefined;
}

export async function deliver(
  book: AddressBook,
  recipient: Address | Correspondent,
  text: string,
  options: Sending,
): Promise<Omit<MessageSent<string>, 'schema'>> {
  if (options.timeoutMs !== undefined && !options.wait)
    throw new TenureError('usage', 'A timeout needs --wait.');
  throwIfAborted(options.signal);
  refuseIfGone(recipient);
  book.admitSender(options.actor);
  const sender = options.wait ? book.findSender(options.actor) : undefined;
  if (sender) {
    refuseIfGone(sender, 'No reply could reach it, so nothing was sent');
    sender.mailbox.inbox.create();
  }
  const { filename, path, release }: Delivery =
    recipient instanceof Correspondent
      ? await recipient.post(text)
      : put(book, recipient, text, options.startMs);
  const receipt = { to: recipient.name, filename, path };
  try {
    if (!sender) return { status: 'sent', ...receipt, reply: null };
    const reply = await awaitReply(book, sender, recipient, filename, options);
    return { status: 'replied', ...receipt, reply };
  } catch (error) {
    const { code, message } = toFailure('', error);
    const cause = code === 'aborted' ? 'The wait was aborted.' : message;
    throw new TenureError(code, `${cause} The message was sent, as ${filename}.`, receipt);
  } finally {
    release?.();
  }
}

interface Delivery extends Pick<Receipt, 'filename' | 'path'> {
  release?: () => void;
}

function put(book: AddressBook, recipient: Address, text: string, startMs: number): Delivery {
  const { inbox } = recipient.mailbox;
  const { name: filename, release } = recipient.mailbox.deliver(text);
  // Its departure may have been listed without this message, which would then go to the next agent of that name.
  if (book.hasLeftSince(recipient, startMs, true)) {
    inbox.remove(filename);
    release();
    throw new TenureError('not-found', `${recipient.name} was unpublished meanwhile. Nothing was sent.`);
  }
  return { filename, path: inbox.pathOf(filename), release };
}
