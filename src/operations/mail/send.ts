import { TenureError } from '../../base/errors.js';
import { asResult, type Failure, toFailure, type OnNode } from '../../base/result.js';
import { throwIfAborted } from '../../base/time.js';
import {
  type ActorOptions,
  actorOf,
  type Address,
  AddressBook,
  refuseIfGone,
} from '../../supervisor/mail/addresses.js';
import { awaitReply, type ReplyWait } from './await-reply.js';
import { type Draft, formatMessage } from '../../catalog/mail/draft.js';
import { type Message, toMessage } from '../../catalog/mail/mailbox.js';
import { checkFileName, timeOf } from '../../catalog/mail/names.js';
import { Correspondent } from '../../supervisor/mail/post.js';
import { requireMessage } from './read.js';

interface WaitOption extends ReplyWait {
  /** Return only once a reply has come, and with it. */
  wait?: boolean | undefined;
}

export interface SendMessageOptions extends ActorOptions, Draft, WaitOption {
  to: string;
}

export interface ReplyOptions extends ActorOptions, Pick<Draft, 'body' | 'subject'>, WaitOption {
  /** A message of the actor's, unread or archived. */
  filename: string;
}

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

export type SendMessageResult = MessageSent<'tenure.message-send.v1'> | SendFailure<'tenure.message-send.v1'>;
export type ReplyResult = MessageSent<'tenure.message-reply.v1'> | SendFailure<'tenure.message-reply.v1'>;

type Body = Omit<MessageSent<string>, 'schema'>;

export function sendMessage(options: SendMessageOptions): Promise<SendMessageResult> {
  return asResult('tenure.message-send.v1', async () => {
    const startMs = Date.now();
    const text = formatMessage(actorOf(options), options);
    const book = await AddressBook.open(options);
    return deliver(book, (await Correspondent.find(book, options.to)) ?? book.find(options.to), text, {
      ...options,
      startMs,
    });
  });
}

/** Answers a message's sender, who need not be declared. The original stays where it is. */
export function replyToMessage(options: ReplyOptions): Promise<ReplyResult> {
  return asResult('tenure.message-reply.v1', async () => {
    const { filename, body } = options;
    checkFileName(filename);
    const startMs = Date.now();
    const actor = actorOf(options);
    const book = await AddressBook.open(options);
    const original = toMessage(filename, requireMessage(book.findSender(actor), filename));
    if (!original.from)
      throw new TenureError(
        'not-found',
        `${original.problem ?? `${filename} names no sender`}; use message send.`,
      );
    const subject = options.subject ?? replySubject(original.subject);
    const text = formatMessage(actor, { body, subject, inReplyTo: filename });
    const recipient = (await Correspondent.find(book, original.from)) ?? book.findSender(original.from);
    if (recipient.standing === 'declared' && book.hasLeftSince(recipient, timeOf(filename)))
      throw new TenureError(
        'not-found',
        `${filename} is from an earlier ${recipient.name}, which was unpublished. Nothing was sent. To write to the new one, use message send.`,
      );
    return deliver(book, recipient, text, { ...options, startMs });
  });
}

function replySubject(subject: string | null): string | undefined {
  // Another writer may have left a carriage return in it.
  const line = subject?.replaceAll('\r', ' ');
  return line === undefined || /^re:/i.test(line) ? line : `re: ${line}`;
}

async function deliver(
  book: AddressBook,
  recipient: Address | Correspondent,
  text: string,
  options: ActorOptions & WaitOption & { startMs: number },
): Promise<Body> {
  if (options.timeoutMs !== undefined && !(options.wait && options.timeoutMs >= 0))
    throw new TenureError('usage', 'A timeout needs --wait, and must be zero or more.');
  throwIfAborted(options.signal);
  refuseIfGone(recipient);
  book.admitSender(actorOf(options));
  const sender = options.wait ? book.findSender(actorOf(options)) : undefined;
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
