import { TenureError } from '../../base/errors.js';
import { asResult, type Failure, type OnNode } from '../../base/result.js';
import { actorOf, type Address, AddressBook, type OwnerOptions } from '../../supervisor/mail/addresses.js';
import type { FileRead } from '../../catalog/mail/folder.js';
import {
  type BoxName,
  headerOf,
  type Message,
  type MessageHeader,
  toMessage,
} from '../../catalog/mail/mailbox.js';
import { checkFileName } from '../../catalog/mail/names.js';

export interface ListMessagesOptions extends OwnerOptions {
  /** The handled mail, not the unread. */
  archive?: boolean | undefined;
  /** Only from the sender that wrote exactly this name. */
  from?: string | undefined;
  /** Only those that were sent, or came, after this time in Unix milliseconds. */
  sinceMs?: number | undefined;
  includeBody?: boolean | undefined;
  /** The guest's mailbox of that name, even if an agent has the name. */
  orphan?: boolean | undefined;
}

export interface MessageList extends OnNode {
  schema: 'tenure.message-ls.v1';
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

export interface MessageOptions extends OwnerOptions {
  filename: string;
}

export interface ReadMessageOptions extends MessageOptions {
  /** Look in this box alone. Default: both. */
  box?: BoxName | undefined;
}

export interface MessageRead extends OnNode {
  schema: 'tenure.message-read.v1';
  status: 'ok';
  owner: string;
  box: BoxName;
  path: string;
  message: Message;
}

export interface MessageArchived extends OnNode {
  schema: 'tenure.message-archive.v1';
  status: 'archived';
  owner: string;
  filename: string;
}

export type ListMessagesResult = MessageList | Failure<'tenure.message-ls.v1'>;
export type ReadMessageResult = MessageRead | Failure<'tenure.message-read.v1'>;
export type ArchiveMessageResult = MessageArchived | Failure<'tenure.message-archive.v1'>;

export function listMessages(options: ListMessagesOptions = {}): Promise<ListMessagesResult> {
  return asResult('tenure.message-ls.v1', async () => {
    const { from, sinceMs } = options;
    if (sinceMs !== undefined && !Number.isFinite(sinceMs))
      throw new TenureError('usage', 'The time must be a number.');
    const book = await AddressBook.open(options);
    const { name: owner, mailbox } = options.orphan
      ? book.guest(options.id ?? actorOf(options))
      : book.findOwner(options);
    const box = options.archive ? 'archive' : 'inbox';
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
        messages.push(options.includeBody ? message : headerOf(message));
    }
    return { status: 'ok', owner, box, count: messages.length, messages, warnings };
  });
}

function noSuchMessage({ name }: Address, filename: string, box?: BoxName): TenureError {
  return new TenureError('not-found', `${name} has no message ${filename}${box ? ` in its ${box}` : ''}.`);
}

export function requireMessage(owner: Address, filename: string, box?: BoxName): FileRead & { box: BoxName } {
  const found = owner.mailbox.find(filename, box && [box]);
  if (found) return found;
  throw noSuchMessage(owner, filename, box);
}

/** Changes nothing: a message is unread until it is archived. `onBytes` gets the file as it is. */
export function readMessage(
  options: ReadMessageOptions,
  onBytes?: (bytes: Uint8Array) => void,
): Promise<ReadMessageResult> {
  return asResult('tenure.message-read.v1', async () => {
    const { filename } = options;
    checkFileName(filename);
    const owner = (await AddressBook.open(options)).findOwner(options);
    const found = requireMessage(owner, filename, options.box);
    if (found.bytes === null) throw new TenureError('io', `${found.problem}.`);
    onBytes?.(found.bytes);
    const path = owner.mailbox[found.box].pathOf(filename);
    return { status: 'ok', owner: owner.name, box: found.box, path, message: toMessage(filename, found) };
  });
}

/** Marks a message as handled. Safe to repeat. */
export function archiveMessage(options: MessageOptions): Promise<ArchiveMessageResult> {
  return asResult('tenure.message-archive.v1', async () => {
    const { filename } = options;
    checkFileName(filename);
    const owner = (await AddressBook.open(options)).findOwner(options);
    if (!owner.mailbox.moveToArchive(filename)) throw noSuchMessage(owner, filename);
    return { status: 'archived', owner: owner.name, filename };
  });
}
