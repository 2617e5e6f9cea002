import { messageOf, TenureError } from '../../base/errors.js';
import { addTo } from '../../base/groups.js';
import { toFailure } from '../../base/result.js';
import { type BoxName, headerOf, type MessageHeader, toMessage } from '../../catalog/mail/mailbox.js';
import { checkFileName } from '../../catalog/mail/names.js';
import { AddressBook } from '../../supervisor/mail/addresses.js';
import { clearSeat } from '../../supervisor/mail/succession.js';
import { toggle, type Values } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';
import { OWNED_FILE } from './fields.js';

export interface ThreadRow extends MessageHeader {
  /** Whose box it is in: a bus id, or a guest's name. */
  to: string;
  box: BoxName;
  /** How many replies it is from the thread's first message. */
  depth: number;
}

export interface Thread {
  /** `incomplete`: a folder could not be read, so a message may be missing. */
  status: 'ok' | 'incomplete';
  messages: ThreadRow[];
  errors: string[];
  /** Damaged files, any of which may belong to the thread. */
  warnings: string[];
}

const INPUT = {
  ...OWNED_FILE,
  tree: toggle('Indent each reply under its message'),
};

export type ThreadInput = Values<typeof INPUT>;

/** The headers of all the messages of a catalog. */
export type AllMail = Pick<Thread, 'messages' | 'errors' | 'warnings'>;

export function threadOf({ filename, tree }: ThreadInput, all: AllMail, searched = 'mailbox'): Thread {
  const { errors, warnings } = all;
  const rows = new Map(all.messages.map((row) => [row.filename, row]));
  const asked = rows.get(filename);
  if (!asked && errors[0]) throw new TenureError('io', `${filename} was not found, but ${errors[0]}`);
  if (!asked) throw new TenureError('not-found', `No ${searched} holds ${filename}.`);
  const messages = withReplies(firstOf(asked, rows), rows);
  if (!tree) messages.sort(byName);
  return { status: errors.length > 0 ? 'incomplete' : 'ok', messages, errors, warnings };
}

function byName(a: ThreadRow, b: ThreadRow): number {
  return a.filename < b.filename ? -1 : 1;
}

export function readEveryBox(book: AddressBook): AllMail {
  const messages: ThreadRow[] = [];
  const errors = book.declarations.failedReads.map(({ message }) => message);
  const warnings: string[] = [];
  for (const { name: to, mailbox, id } of book.all())
    for (const box of ['inbox', 'archive'] as const)
      try {
        if (id) clearSeat(book.declarations, id);
        for (const name of mailbox[box].names()) {
          const read = mailbox[box].read(name);
          if (read) messages.push({ ...headerOf(toMessage(name, read)), to, box, depth: 0 });
          if (read?.problem) warnings.push(read.problem);
        }
      } catch (error) {
        if (toFailure('', error).code !== 'io') throw error;
        errors.push(messageOf(error));
      }
  return { messages, errors, warnings };
}

/** Files can be written by hand, so replies may form a cycle. */
function firstOf(row: ThreadRow, rows: Map<string, ThreadRow>): ThreadRow {
  const passed = new Set([row]);
  for (;;) {
    const parent = rows.get(row.inReplyTo ?? '');
    if (!parent || passed.has(parent)) return row;
    passed.add((row = parent));
  }
}

/** Depth first, and without recursion, since a talk between two agents can be very long. */
function withReplies(first: ThreadRow, rows: Map<string, ThreadRow>): ThreadRow[] {
  const replies = new Map<string, ThreadRow[]>();
  for (const row of [...rows.values()].sort(byName).reverse())
    if (row !== first && row.inReplyTo !== null) addTo(replies, row.inReplyTo, row);
  const thread: ThreadRow[] = [];
  const due = [first];
  for (let row = due.pop(); row; row = due.pop()) {
    thread.push(row);
    for (const reply of replies.get(row.filename) ?? []) due.push({ ...reply, depth: row.depth + 1 });
  }
  return thread;
}

export default defineOperation({
  summary: "List a message's whole thread, from every mailbox",
  effect: 'reads',
  onCluster: 'coordinated',
  input: INPUT,

  /** A sender keeps no copy, so a thread is put together from every mailbox of the catalog. */
  async run(input, { site }): Promise<Thread> {
    checkFileName(input.filename);
    return threadOf(input, readEveryBox(await AddressBook.open(site)));
  },
});
