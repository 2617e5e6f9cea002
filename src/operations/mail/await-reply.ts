import { TenureError } from '../../base/errors.js';
import { pollDelayMs, sleep } from '../../base/time.js';
import { formatDuration } from '../../base/units.js';
import { discover } from '../../runtime/observe/discover.js';
import { digestOnDisk } from '../../catalog/spec-file.js';
import { type Address, AddressBook, refuseIfGone } from '../../supervisor/mail/addresses.js';
import { type Message, toMessage } from '../../catalog/mail/mailbox.js';
import { timeOf } from '../../catalog/mail/names.js';
import { Correspondent } from '../../supervisor/mail/post.js';

// Names bear their sender's clock, which may be another machine's.
const CLOCKS_DIFFER_BY_MS = 24 * 3_600_000;

export interface ReplyWait {
  /** For the wait. Default: no limit. */
  timeoutMs?: number | undefined;
  /** Ends the wait early, with the error code `aborted`. */
  signal?: AbortSignal | undefined;
}

/** The first message to `sender` that answers `filename`. Fails if the recipient is retired meanwhile. */
export async function awaitReply(
  book: AddressBook,
  sender: Address,
  recipient: Address | Correspondent,
  filename: string,
  { timeoutMs = Infinity, signal }: ReplyWait,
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
