import { TenureError } from '../../base/errors.js';
import type { Body, Failure } from '../../base/result.js';
import { formatMessage } from '../../catalog/mail/mailbox.js';
import { checkFileName } from '../../catalog/mail/names.js';
import { checkName } from '../../catalog/names.js';
import type { ArchiveMessageInput, MessageArchived } from '../../operations/mail/message-archive.js';
import type { ListMessagesInput, MessageList } from '../../operations/mail/message-ls.js';
import {
  boxToRead,
  type MessageRead,
  type ReadMessageContext,
  type ReadMessageInput,
} from '../../operations/mail/message-read.js';
import type { ReplyInput, ReplyResult } from '../../operations/mail/message-reply.js';
import type { SendMessageInput, SendMessageResult } from '../../operations/mail/message-send.js';
import { type AllMail, type Thread, type ThreadInput, threadOf } from '../../operations/mail/thread.js';
import * as table from '../../operations/table.js';
import type { Context } from '../../operations/table/operation.js';
import { actorOf, refuseIfGone } from '../../supervisor/mail/addresses.js';
import { askEachNode } from '../calls/each-node.js';
import { exchange } from '../calls/exchange.js';
import { onEachNode, onFormerNode, onNode } from '../calls/on-node.js';
import type { Nomad } from '../nomad/http.js';
import { readOverview } from '../placement/overview.js';
import type { Entry } from '../store/entry.js';
import { archiveLetter, type Letter, textOf } from '../store/letters.js';
import {
  findEntry,
  findFormer,
  findLeftOnNode,
  type Former,
  notFound,
  requireEntry,
} from '../store/lookup.js';
import { keptFor, messageIn, selectKept } from './kept-mail.js';

/* An agent's mail is on its node. A guest, such as a person, has a mailbox beside each agent that has answered them.
   What was still on its way at an unpublish is kept on the servers. */

export async function sendMessage(
  nomad: Nomad,
  input: SendMessageInput,
  context: Context,
): Promise<Body<SendMessageResult>> {
  const as = actorOf(input, context.environment);
  // Bad input needs no node to be refused.
  formatMessage(as, input);
  const recipient = await requireEntry(nomad, input.to);
  if (recipient.agent?.desiredState === 'retired')
    refuseIfGone({ name: recipient.busId, standing: 'retired' });
  // A reply to an agent goes to that agent's node, so that is where to wait.
  const place = (input.wait && (await findEntry(nomad, as))) || recipient;
  return onNode(nomad, place, table.sendMessage, { ...input, as, to: recipient.busId });
}

export async function replyToMessage(
  nomad: Nomad,
  input: ReplyInput,
  context: Context,
): Promise<Body<ReplyResult>> {
  const as = actorOf(input, context.environment);
  const former = await formerOf(nomad, as);
  if (former?.busId === as) throw new TenureError('not-found', `${as} was unpublished, so it cannot reply.`);
  const holder = await holderOf(nomad, as, input.filename);
  return onNode(nomad, holder, table.replyToMessage, { ...input, as });
}

export async function readMessage(
  nomad: Nomad,
  input: ReadMessageInput,
  context: ReadMessageContext,
): Promise<MessageRead | Failure> {
  const id = input.id ?? actorOf(input, context.environment);
  const former = await formerOf(nomad, id);
  const kept = await findKept(nomad, former?.busId ?? id, input.filename);
  if (kept && (boxToRead(input) ?? kept.box) === kept.box) {
    const text = await textOf(nomad, kept);
    context.events.onBytes?.(Buffer.from(text));
    const message = messageIn(kept.filename, text);
    return { status: 'ok', owner: id, box: kept.box, path: kept.variable.Path, message, node: null };
  }
  const request = { ...input, id, ...context.events };
  if (former) return onFormerNode(nomad, former, table.readMessage, request);
  return onNode(nomad, await holderOf(nomad, id, input.filename), table.readMessage, request);
}

export async function archiveMessage(
  nomad: Nomad,
  input: ArchiveMessageInput,
  context: Context,
): Promise<MessageArchived | Failure> {
  const id = input.id ?? actorOf(input, context.environment);
  const former = await formerOf(nomad, id);
  const kept = await findKept(nomad, former?.busId ?? id, input.filename);
  if (kept) {
    await archiveLetter(nomad, kept);
    return { status: 'archived', owner: id, filename: kept.filename, node: null };
  }
  if (former) return onFormerNode(nomad, former, table.archiveMessage, { ...input, id });
  return onNode(nomad, await holderOf(nomad, id, input.filename), table.archiveMessage, { ...input, id });
}

export async function listMessages(
  nomad: Nomad,
  input: ListMessagesInput,
  context: Context,
): Promise<MessageList | Failure> {
  const id = input.id ?? actorOf(input, context.environment);
  const entry = input.orphan ? undefined : await findEntry(nomad, id);
  if (entry) return onNode(nomad, entry, table.listMessages, { ...input, id });

  const former = input.orphan ? undefined : await findLeftOnNode(nomad, id);
  const owner = former?.busId ?? id;
  const lists = await (former
    ? listLeftMail(nomad, former, input)
    : listAllGuestMail(nomad, { ...input, id }));
  const kept = await keptFor(nomad, owner);
  const isUnheardOf = lists.length + kept.length === 0 && input.id !== undefined;
  if (isUnheardOf && (await findFormer(nomad, id)) !== id) throw notFound(id);
  // An unpublish that was overtaken has left its node a copy.
  const onNodes = lists
    .flatMap((list) => list.messages)
    .filter(({ filename }) => !kept.some((one) => one.filename === filename));
  const messages = [...onNodes, ...(await selectKept(nomad, kept, input))].sort((a, b) =>
    a.filename < b.filename ? -1 : 1,
  );
  const warnings = lists.flatMap((list) => list.warnings);
  return {
    status: 'ok',
    owner,
    box: input.archive ? 'archive' : 'inbox',
    count: messages.length,
    messages,
    warnings,
  };
}

export async function messageThread(nomad: Nomad, input: ThreadInput): Promise<Thread> {
  checkFileName(input.filename);
  const answers = await askEachNode(await readOverview(nomad), (allocation, seats) =>
    exchange(nomad, allocation, { operation: 'everyMessageEach', options: { seats } }),
  );
  const parts = [...new Set(answers.values())].map((answer): AllMail =>
    'messages' in answer ? answer : { messages: [], errors: [answer.message], warnings: [] },
  );
  const all = <Key extends keyof AllMail>(key: Key): AllMail[Key][number][] =>
    parts.flatMap((part): AllMail[Key][number][] => part[key]);
  const mail = { messages: all('messages'), errors: all('errors'), warnings: all('warnings') };
  return threadOf(input, mail, "declared agent's mailbox");
}

async function formerOf(nomad: Nomad, name: string): Promise<Former | undefined> {
  return (await findEntry(nomad, name)) ? undefined : findLeftOnNode(nomad, name);
}

async function listLeftMail(nomad: Nomad, former: Former, input: ListMessagesInput): Promise<MessageList[]> {
  const list = await onFormerNode(nomad, former, table.listMessages, { ...input, id: former.busId });
  if (list.status === 'error') throw new TenureError(list.code, list.message);
  return [list];
}

async function listAllGuestMail(nomad: Nomad, input: ListMessagesInput): Promise<MessageList[]> {
  const { lists, failure } = await listGuestMail(nomad, input);
  if (failure) throw failure;
  return lists.map(([, list]) => list);
}

async function findKept(nomad: Nomad, owner: string, filename: string): Promise<Letter | undefined> {
  checkFileName(filename);
  checkName(owner);
  return (await keptFor(nomad, owner)).find((letter) => letter.filename === filename);
}

/** The agent in whose catalog a message of `owner` is. */
async function holderOf(nomad: Nomad, owner: string, filename: string): Promise<Entry> {
  checkFileName(filename);
  const own = await findEntry(nomad, owner);
  if (own) return own;
  let doubt: TenureError | undefined;
  for (const archive of [false, true]) {
    const { lists, failure } = await listGuestMail(nomad, { id: owner, archive });
    const [entry] = lists.find(([, { messages }]) => messages.some((one) => one.filename === filename)) ?? [];
    if (entry) return entry;
    doubt ??= failure;
  }
  throw doubt ?? new TenureError('not-found', `${owner} has no message ${filename}.`);
}

async function listGuestMail(
  nomad: Nomad,
  input: ListMessagesInput,
): Promise<{ lists: [Entry, MessageList][]; failure: TenureError | undefined }> {
  const overview = await readOverview(nomad);
  const answers = await onEachNode(nomad, overview, table.listMessages, input);
  const lists = overview.agents.flatMap(({ entry }): [Entry, MessageList][] => {
    const answer = answers.get(entry.busId);
    return answer && 'messages' in answer ? [[entry, answer]] : [];
  });
  const failed = [...answers.values()].find(
    (answer): answer is Failure<'tenure.message-ls.v1'> | TenureError =>
      'code' in answer && answer.code !== 'not-found',
  );
  return {
    lists,
    failure:
      failed && new TenureError(failed.code, `Some mail of ${input.id} may be missing: ${failed.message}`),
  };
}
