import fs from 'node:fs';
import { join } from 'node:path';
import { bestEffort, ifPresent, TenureError } from '../../base/errors.js';
import { lstatIfPresent, syncFolder } from '../../base/files.js';
import { formatDocument, joinTags, parseDocument, splitTags } from './document.js';
import { type FileRead, Folder } from './folder.js';
import { checkFileName, timeOf } from './names.js';

export type BoxName = 'inbox' | 'archive';

/** A field that the file lacks is null. */
export interface MessageHeader {
  filename: string;
  /** The sender's clock, in Unix milliseconds. */
  ts: number;
  from: string | null;
  subject: string | null;
  inReplyTo: string | null;
  tags: string[];
  priority: string | null;
  /** What is wrong with the file, if it is damaged. The other fields then hold what could be read. */
  problem: string | null;
}

export interface Message extends MessageHeader {
  body: string;
}

export interface Draft {
  body: string;
  subject?: string | undefined;
  /** The file name of the message that this one answers. */
  inReplyTo?: string | undefined;
  tags?: readonly string[] | undefined;
}

export function formatMessage(from: string, { body, subject, inReplyTo, tags }: Draft): string {
  if (inReplyTo !== undefined) checkFileName(inReplyTo);
  return formatDocument({ from, subject, 'in-reply-to': inReplyTo, tags: joinTags(tags) }, body);
}

export function toMessage(filename: string, { bytes, problem }: FileRead): Message {
  const { fields, body } = parseDocument(bytes?.toString() ?? '');
  return {
    filename,
    ts: timeOf(filename),
    from: fields.get('from') ?? null,
    subject: fields.get('subject') ?? null,
    inReplyTo: fields.get('in-reply-to') ?? null,
    tags: splitTags(fields.get('tags')),
    priority: fields.get('priority') ?? null,
    problem,
    body,
  };
}

/** A copy, since a piece of a string would keep the whole body in memory. */
export function headerOf(message: Message): MessageHeader {
  const { filename, ts, from, subject, inReplyTo, tags, priority, problem } = message;
  const header = { filename, ts, from, subject, inReplyTo, tags, priority, problem };
  return message.body.length > 4096 ? structuredClone(header) : header;
}

/** The unread and the handled mail of one recipient. */
export class Mailbox {
  readonly inbox: Folder;
  readonly archive: Folder;

  constructor(catalog: string, parent: string) {
    this.inbox = new Folder(catalog, join(parent, 'inbox'));
    this.archive = new Folder(catalog, join(parent, 'archive'));
  }

  /** Oldest first. A file sync may bring an archived message back, so a name in both boxes is not unread. */
  unread(): string[] {
    return this.inbox.names().filter((name) => !this.archive.has(name));
  }

  /** Adds a message, unless a killed sender has added the same and not lived to say so. Call `release` before saying so. */
  deliver(text: string): { name: string; release: () => void } {
    const earlier = this.inbox.takeOver(text);
    if (earlier) {
      for (const box of [this.inbox, this.archive]) {
        const name = box.names().findLast((one) => box.stat(one)?.ino === earlier.ino);
        if (name !== undefined) return { name, release: earlier.release };
      }
      earlier.release();
    }
    return this.inbox.addUnacknowledged(text);
  }

  /**
   * Those of `names` that were sent after a time, or came after it. If a message bears that very time, as when a reader
   * gives the last that it saw, they need to have come after that message.
   */
  since(box: BoxName, names: string[], sinceMs: number): string[] {
    // A file is born before it is delivered, and its ctime is no earlier than that. Archiving moves the ctime on.
    const bornAtNs = (folder: Folder, name: string): bigint => folder.stat(name)?.birthtimeNs ?? 0n;
    const cameAtNs = (name: string): bigint =>
      box === 'inbox' ? (this.inbox.stat(name)?.ctimeNs ?? 0n) : bornAtNs(this.archive, name);
    const [lastSeenNs] = [this.inbox, this.archive]
      .flatMap((folder) =>
        folder.names().flatMap((name) => (timeOf(name) === sinceMs ? bornAtNs(folder, name) : [])),
      )
      .sort((a, b) => Number(a - b));
    const afterNs = lastSeenNs || BigInt(Math.floor(sinceMs)) * 1_000_000n;
    return names.filter((name) => {
      if (timeOf(name) > sinceMs) return true;
      return (timeOf(name) === sinceMs ? bornAtNs(this[box], name) : cameAtNs(name)) > afterNs;
    });
  }

  /** The inbox comes first, since messages move from there to the archive. */
  find(name: string, boxes: BoxName[] = ['inbox', 'archive']): (FileRead & { box: BoxName }) | undefined {
    for (const box of boxes) {
      const read = this[box].read(name);
      if (read) return { ...read, box };
    }
    return undefined;
  }

  /** Safe to repeat. False if the message is in neither box. */
  moveToArchive(name: string): boolean {
    this.inbox.checkWritable();
    const stat = lstatIfPresent(this.inbox.pathOf(name));
    if (!stat) return this.archive.has(name);
    if (stat.isDirectory())
      throw new TenureError('io', `${this.inbox.pathOf(name)} is a folder, not a message; move it away.`);
    // The link alone makes it archived, so what would stop the rest must show before it.
    this.inbox.checkAccess();
    this.archive.create();
    ifPresent(() => this.archive.link(this.inbox.pathOf(name), name));
    syncFolder(this.archive.path);
    this.removeIfArchived(name);
    return this.archive.has(name);
  }

  /** Clears the inbox of archived messages and of what killed senders left. A reader may lack the right to. */
  tidy(): void {
    if (this.inbox.isBehindSymlink() || this.archive.isBehindSymlink()) return;
    for (const name of this.inbox.names())
      if (this.archive.has(name)) bestEffort(() => this.removeIfArchived(name));
    this.inbox.sweep();
  }

  /** A copy that differs stays, since the archive's may be one that a sync has only half written. */
  private removeIfArchived(name: string): void {
    const [own, archived] = [this.inbox, this.archive].map((box) => box.stat(name));
    if (!own || !archived) return;
    const isSameFile = own.ino === archived.ino && own.dev === archived.dev;
    const bytes = isSameFile ? null : this.archive.read(name)?.bytes;
    if (isSameFile || (bytes && this.inbox.read(name)?.bytes?.equals(bytes)))
      ifPresent(() => fs.unlinkSync(this.inbox.pathOf(name)));
  }
}
