import { sha256 } from '../../base/hash.js';
import { toPlainLine } from '../../base/text.js';
import { type Mailbox, toMessage } from '../../catalog/mail/mailbox.js';
import { idOf } from '../../catalog/mail/names.js';
import { MOST_CRASHES, type Notices } from '../../catalog/mail/notices.js';

// Agents' instructions know these lines from st2.
const BACKLOG_LINE = '[DING] unread st2 messages remain; check your inbox';

export interface Notice {
  /** The messages that it is for. */
  names: string[];
  line: string;
  /** Lets the keeper tell a repeat. */
  key: string;
}

export interface NoticeFacts {
  unread: string[];
  told: Notices['told'];
  /** The launch that would be told. */
  tag: string;
  /** What was unread before anyone watched the inbox. */
  backlog: ReadonlySet<string>;
}

/** One line for all the old mail, then one for each new message. A new launch is reminded of what is still unread. */
export function nextNotice(
  mailbox: Mailbox,
  { unread, told, tag, backlog }: NoticeFacts,
): Notice | undefined {
  const due = unread.filter((name) => {
    const last = told.get(name);
    return !last || (last.tag !== tag && last.times < MOST_CRASHES);
  });
  const old = due.filter((name) => told.has(name) || backlog.has(name));
  if (old.length > 0) return { names: old, line: BACKLOG_LINE, key: sha256(old.join()) };
  for (const name of due) {
    const read = mailbox.inbox.read(name);
    if (!read) continue;
    const { subject, from } = toMessage(name, read);
    const about = `${toWords(subject, 160) || '(no subject)'} (from ${toWords(from, 80) || 'unknown'})`;
    const line = `[DING] new st2 message: [id:${idOf(name)}] ${about}; check your inbox`;
    return { names: [name], line, key: sha256(name) };
  }
  return undefined;
}

// A coding agent reads "@" as a file to attach and "$" as a skill. The rest would end or start a shell's command.
const ACTIVE_SIGN = /[@$`\\;|&<>()]|!(?=\S)/g;
const TO_FULL_WIDTH = 0xfee0;

/** Someone else's words, in which each sign that could act is replaced by its full-width twin. */
function toWords(text: string | null, length: number): string {
  // With room to spare, so that the cut leaves no ellipsis.
  const cut = [...toPlainLine(text ?? '', length + 1)].slice(0, length).join('').trim();
  return cut.replace(ACTIVE_SIGN, (sign) => String.fromCharCode(sign.charCodeAt(0) + TO_FULL_WIDTH));
}
