import { bestEffort, TenureError } from '../../base/errors.js';
import { type Failure, type OnNode, toFailure } from '../../base/result.js';
import { pollDelayMs, sleep, throwIfAborted } from '../../base/time.js';
import { formatDuration } from '../../base/units.js';
import type { Declarations } from '../../catalog/declarations.js';
import { type Message, toMessage } from '../../catalog/mail/mailbox.js';
import { timeOf } from '../../catalog/mail/names.js';
import { readPresence, statusPath } from '../../catalog/presence.js';
import { digestOnDisk } from '../../catalog/spec-file.js';
import { discover } from '../../runtime/observe/discover.js';
import { askToWake } from '../../runtime/sleep/sleeping.js';
import { dingTerminalOf } from '../../supervisor/ding/terminal.js';
import { type Address, AddressBook, refuseIfGone } from '../../supervisor/mail/addresses.js';
import { Correspondent } from '../../supervisor/mail/post.js';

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

interface Sending {
  actor: string;
  /** When the command began. */
  startMs: number;
  /** Return only once a reply has come, and with it. */
  wait?: boolean | undefined;
  /** For the wait. Default: no limit. */
  timeoutMs?: number | undefined;
  signal: AbortSignal;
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
  // A sender in a sandbox may be unable to. With `ding`, the supervisor sees to it all the same.
  bestEffort(() => wakeForMail(book.declarations, recipient));
  return { filename, path: inbox.pathOf(filename), release };
}

function wakeForMail(declarations: Declarations, { id }: Address): void {
  const spec = id && declarations.specStatusOf(id.busId, id.host);
  const task = spec?.kind === 'valid' && dingTerminalOf(spec.agent);
  if (id && task && readPresence(statusPath(declarations, id)) !== 'dnd')
    askToWake({ site: { ...declarations.site, host: id.host }, runtimeId: task.runtimeId }, 'mail');
}

// Names bear their sender's clock, which may be another machine's.
const CLOCKS_DIFFER_BY_MS = 24 * 3_600_000;

/** The first message to `sender` that answers `filename`. Fails if the recipient is retired meanwhile. */
async function awaitReply(
  book: AddressBook,
  sender: Address,
  recipient: Address | Correspondent,
  filename: string,
  { timeoutMs = Infinity, signal }: Sending,
): Promise<Message> {
  const { mailbox } = sender;
  const seen = new Set<string>();
  const isRecent = (name: string): boolean => timeOf(name) > timeOf(filename) - CLOCKS_DIFFER_BY_MS;
  const startMs = performance.now();
  for (;;) {
    // Before the mail, so that a reply from just before a retirement still counts.
    book = await refreshed(book, recipient.name);
    // Someone else may archive the reply as soon as it comes.
    for (const name of [...mailbox.inbox.names(), ...mailbox.archive.names().filter(isRecent)]) {
      const read = seen.has(name) ? undefined : mailbox.find(name);
      const message = read && toMessage(name, read);
      if (message?.inReplyTo === filename) return message;
      // A file that a sync is still writing may have no header yet.
      if (message?.from) seen.add(name);
    }
    const current = recipient instanceof Correspondent ? recipient.lately() : book.findSender(recipient.name);
    refuseIfGone(current, 'It has not replied');
    if (book.hasLeftSince(recipient, timeOf(filename)))
      throw new TenureError(
        'not-found',
        `${recipient.name} was unpublished, and another agent has its name.`,
      );
    const waitedMs = performance.now() - startMs;
    if (waitedMs >= timeoutMs)
      throw new TenureError(
        'timeout',
        `${recipient.name} did not reply within ${formatDuration(timeoutMs)}.`,
      );
    await sleep(Math.min(pollDelayMs(waitedMs), timeoutMs - waitedMs), signal);
  }
}

async function refreshed(book: AddressBook, name: string): Promise<AddressBook> {
  const { byBusId, site } = book.declarations;
  const file = byBusId.get(name)?.[0]?.file;
  return !file?.sha256 || digestOnDisk(file.path) === file.sha256
    ? book
    : new AddressBook(await discover(site));
}
