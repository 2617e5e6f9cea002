import { basename, dirname } from 'node:path';
import type { HookAnswer, ShippedHook, TurnFailure } from '../../adapters/adapter.js';
import { messageOf, TenureError } from '../../base/errors.js';
import { makeFolder, replaceFile, textIfPresent } from '../../base/files.js';
import { sha256 } from '../../base/hash.js';
import type { Failure } from '../../base/result.js';
import { plural, toPlainLine } from '../../base/text.js';
import type { MessageHeader } from '../../catalog/mail/mailbox.js';
import { ensureHostFolder, hostPath, type Site } from '../../catalog/paths.js';
import { openSite } from '../../catalog/site.js';
import { listMessages, readContext, sendMessage, status, writeContext } from '../../operations/table.js';
import type { Context } from '../../operations/table/operation.js';

/* What the scripts in `$ST_HOOKS` do. */

const OLD_AFTER_MS = 24 * 3_600_000;
const MOST_ROWS = 50;

const REMINDER = `Your session has started. First run \`tenure status --set available\`. Then handle your inbox:
\`tenure message ls\`, and for each message \`tenure message read NAME\`, \`tenure message reply NAME -m TEXT\` if it needs
an answer, and \`tenure message archive NAME\`. Set your status to busy while you work, and to available afterwards.
If you have tenure's MCP tools, use those instead.
`;

interface Caller extends Site {
  as: string;
}

export async function runHook(
  name: string,
  hook: ShippedHook,
  { site, environment }: Context,
  readInput: () => Promise<string>,
): Promise<HookAnswer> {
  const { ST_AGENT: as, ST_ROOT, CATALOG } = environment;
  const catalog = ST_ROOT || CATALOG;
  if (!as || !catalog) return hook.event === 'start' && hook.worksOutsideAgents ? hook.tell(REMINDER) : {};
  const caller = { catalog, host: site.host, as };
  switch (hook.event) {
    case 'start': {
      const context = await orExcuse('context', contextBlock(caller, environment.ST_REHYDRATE_STALE_S));
      const mail = hook.listsMail ? await orExcuse('inbox', unreadMail(caller).then(describeMail)) : '';
      return hook.tell(context + REMINDER + mail);
    }
    case 'compaction':
      return leaveStub(caller);
    case 'stop': {
      const news = await mailNotYetShown(caller, basename(name, '.sh'));
      return news.length > 0 ? hook.refuse(`Handle your inbox before you stop.\n${describeMail(news)}`) : {};
    }
    case 'failure':
      return reportFailure(caller, hook.read(await readInput()), environment.ST_SUPERVISOR);
  }
}

function orThrow<Result extends { status: string }>(result: Result): Exclude<Result, Failure> {
  if (result.status !== 'error') return result as Exclude<Result, Failure>;
  const { code, message } = result as unknown as Failure;
  throw new TenureError(code, message);
}

/** The session must start all the same, and the model must not take a failure for "nothing there". */
function orExcuse(what: string, text: Promise<string>): Promise<string> {
  return text.catch((error) => `Your ${what} could not be read: ${messageOf(error)}\n`);
}

async function contextBlock(caller: Caller, staleAfterS = ''): Promise<string> {
  const freshWithinMs = /^\d+$/.test(staleAfterS) ? 1000 * Number(staleAfterS) : undefined;
  const read = orThrow(await readContext({ ...caller, freshWithinMs }));
  const text = read.text.trimEnd();
  const isOld = read.writtenAt !== null && Date.now() - Date.parse(read.writtenAt) > OLD_AFTER_MS;
  const caution = isOld ? `You wrote that at ${read.writtenAt}, so check that it still holds.\n` : '';
  const agent = caller.as.replace(/["&<]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  return text && `<context source="st2/context/now.md" agent="${agent}">\n${text}\n</context>\n${caution}\n`;
}

async function unreadMail(caller: Caller): Promise<MessageHeader[]> {
  return orThrow(await listMessages(caller)).messages;
}

function describeMail(messages: MessageHeader[]): string {
  if (messages.length === 0) return '';
  const rows = messages.slice(-MOST_ROWS).map(({ filename, from, subject }) => {
    return `- ${filename}  from ${toPlainLine(from ?? '<unknown>', 80)}  ${toPlainLine(subject ?? '(no subject)', 160)}\n`;
  });
  const cut = messages.length > MOST_ROWS ? `, of which these are the latest ${MOST_ROWS}` : '';
  return `\nYou have ${plural(messages.length, 'unread message')}${cut}:\n${rows.join('')}`;
}

async function leaveStub(caller: Caller): Promise<HookAnswer> {
  const text = `# Compacted at ${new Date().toISOString()}, with no state written down

Work out where you were from \`git status\`, \`git log\`, \`tenure message ls\` and \`tenure context read --decisions\`.
Then replace this note, through \`tenure context write\`.
`;
  orThrow(await writeContext({ ...caller, text, onlyIfBlank: true }));
  return {};
}

/** It goes by names and not by the latest time, since a message from another machine may come late. */
async function mailNotYetShown(caller: Caller, shownBy: string): Promise<MessageHeader[]> {
  const { owner, messages } = orThrow(await listMessages(caller));
  const site = openSite(caller);
  const path = hostPath(site, 'notices', shownBy, sha256(owner).slice(0, 16));
  const shown = new Set(textIfPresent(path)?.split('\n'));
  const news = messages.filter(({ filename }) => !shown.has(filename));
  if (news.length === 0) return [];
  // First: if it cannot be noted, the agent would never be let stop.
  ensureHostFolder(site);
  makeFolder(dirname(path));
  replaceFile(path, messages.map(({ filename }) => `${filename}\n`).join(''));
  return news;
}

async function reportFailure(
  caller: Caller,
  { type, outlook }: TurnFailure,
  to: string | undefined,
): Promise<HookAnswer> {
  if (outlook === 'harmless') return {};
  const set = outlook === 'lasting' ? 'offline' : 'away';
  const presence = await status({ catalog: caller.catalog, id: caller.as, set });
  const subject = `agent ${caller.as} stopped: ${type}`;
  if (to && outlook !== 'passing' && !(await hasUnread(caller, to, subject))) {
    const body = `Its turn ended in the API error ${type}, and it waits for a prompt.`;
    orThrow(await sendMessage({ ...caller, to, subject, body }));
  }
  orThrow(presence);
  return {};
}

/** Each notice starts a turn, which fails again, so agents that supervise each other would write without end. */
async function hasUnread(caller: Caller, id: string, subject: string): Promise<boolean> {
  const listed = await listMessages({ ...caller, id, from: caller.as });
  // If that cannot be told, one message too many does less harm than none.
  return listed.status === 'ok' && listed.messages.some((message) => message.subject === subject);
}
