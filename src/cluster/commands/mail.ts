import { formatMessage } from '../../catalog/mail/draft.js';
import { TenureError } from '../../base/errors.js';
import { asResult, type Failure } from '../../base/result.js';
import { checkName } from '../../catalog/names.js';
import { actorOf, type OwnerOptions, refuseIfGone } from '../../supervisor/mail/addresses.js';
import { checkFileName } from '../../catalog/mail/names.js';
import type {
  ArchiveMessageResult,
  ListMessagesOptions,
  ListMessagesResult,
  MessageList,
  MessageOptions,
  ReadMessageOptions,
  ReadMessageResult,
} from '../../operations/mail/read.js';
import {
  type ReplyOptions,
  type ReplyResult,
  type SendMessageOptions,
  type SendMessageResult,
} from '../../operations/mail/send.js';
import {
  type AllMail,
  threadOf,
  type ThreadOptions,
  type ThreadResult,
} from '../../operations/mail/thread.js';
import { askEachNode } from '../calls/each-node.js';
import { exchange } from '../calls/exchange.js';
import type { Nomad } from '../nomad/http.js';
import { readOverview } from '../placement/overview.js';
import type { Entry } from '../store/entry.js';
import { archiveLetter, type Letter, textOf } from '../store/letters.js';
import { findEntry, notFound, requireEntry } from '../store/lookup.js';
import * as table from '../../operations/table.js';
import { onEachNode, onNode } from '../calls/on-node.js';
import { connectOld, plain } from './connect.js';
import { keptFor, messageIn, selectKept } from './kept-mail.js';

/* An agent's mail is on its node. A guest, such as a person, has a mailbox beside each agent that has answered them.
   What an unpublish has put out of a node's reach is kept on the servers. */

export function sendMessage(options: SendMessageOptions): Promise<SendMessageResult> {
  return asResult('tenure.message-send.v1', async () => {
    const as = actorOf(options);
    // Bad input needs no node to be refused.
    formatMessage(as, options);
    const nomad = connectOld(options, options.signal);
    const recipient = await requireEntry(nomad, options.to);
    if (recipient.agent?.desiredState === 'retired')
      refuseIfGone({ name: recipient.busId, standing: 'retired' });
    // A reply to an agent goes to that agent's node, so that is where to wait.
    const place = (options.wait && (await findEntry(nomad, as))) || recipient;
    return onNode(nomad, place, table.sendMessage, { ...plain(options), as, to: recipient.busId });
  });
}

export function replyToMessage(options: ReplyOptions): Promise<ReplyResult> {
  return asResult('tenure.message-reply.v1', async () => {
    const nomad = connectOld(options, options.signal);
    const as = actorOf(options);
    return onNode(nomad, await holderOf(nomad, as, options.filename), table.replyToMessage, {
      ...plain(options),
      as,
    });
  });
}

export function readMessage(
  options: ReadMessageOptions,
  onBytes?: (bytes: Uint8Array) => void,
): Promise<ReadMessageResult> {
  return asResult('tenure.message-read.v1', async () => {
    const nomad = connectOld(options);
    const id = ownerOf(options);
    const kept = await findKept(nomad, id, options.filename);
    if (kept && (options.box ?? kept.box) === kept.box) {
      const text = await textOf(nomad, kept);
      onBytes?.(Buffer.from(text));
      const message = messageIn(kept.filename, text);
      return { status: 'ok', owner: id, box: kept.box, path: kept.variable.Path, message, node: null };
    }
    return onNode(nomad, await holderOf(nomad, id, options.filename), table.readMessage, {
      ...plain(options),
      id,
      onBytes,
    });
  });
}

export function archiveMessage(options: MessageOptions): Promise<ArchiveMessageResult> {
  return asResult('tenure.message-archive.v1', async () => {
    const nomad = connectOld(options);
    const id = ownerOf(options);
    const kept = await findKept(nomad, id, options.filename);
    if (kept) {
      await archiveLetter(nomad, kept);
      return { status: 'archived', owner: id, filename: kept.filename, node: null };
    }
    return onNode(nomad, await holderOf(nomad, id, options.filename), table.archiveMessage, {
      ...plain(options),
      id,
    });
  });
}

export function listMessages(options: ListMessagesOptions = {}): Promise<ListMessagesResult> {
  return asResult('tenure.message-ls.v1', async () => {
    const nomad = connectOld(options);
    const id = ownerOf(options);
    const entry = options.orphan ? undefined : await findEntry(nomad, id);
    if (entry) return onNode(nomad, entry, table.listMessages, { ...plain(options), id });

    const { lists, failure } = await listGuestMail(nomad, { ...options, id });
    if (failure) throw failure;
    const kept = await keptFor(nomad, id);
    if (lists.length + kept.length === 0 && options.id !== undefined) throw notFound(id);
    // An unpublish that was overtaken has left its node a copy.
    const onNodes = lists
      .flatMap(([, list]) => list.messages)
      .filter(({ filename }) => !kept.some((one) => one.filename === filename));
    const messages = [...onNodes, ...(await selectKept(nomad, kept, options))].sort((a, b) =>
      a.filename < b.filename ? -1 : 1,
    );
    const warnings = lists.flatMap(([, list]) => list.warnings);
    return {
      status: 'ok',
      owner: id,
      box: options.archive ? 'archive' : 'inbox',
      count: messages.length,
      messages,
      warnings,
    };
  });
}

export function messageThread(options: ThreadOptions): Promise<ThreadResult> {
  return asResult('tenure.message-thread.v1', async () => {
    checkFileName(options.filename);
    const nomad = connectOld(options);
    const answers = await askEachNode(await readOverview(nomad), (allocation, seats) =>
      exchange(nomad, allocation, {
        operation: 'everyMessageEach',
        options: { seats },
        version: null,
      }),
    );
    const parts = [...new Set(answers.values())].map((answer): AllMail =>
      'messages' in answer ? answer : { messages: [], errors: [answer.message], warnings: [] },
    );
    const all = <Key extends keyof AllMail>(key: Key): AllMail[Key][number][] =>
      parts.flatMap((part): AllMail[Key][number][] => part[key]);
    return threadOf(options, { messages: all('messages'), errors: all('errors'), warnings: all('warnings') });
  });
}

function ownerOf(options: OwnerOptions): string {
  return options.id ?? actorOf(options);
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
  options: ListMessagesOptions,
): Promise<{ lists: [Entry, MessageList][]; failure: TenureError | undefined }> {
  const overview = await readOverview(nomad);
  const answers = await onEachNode(nomad, overview, table.listMessages, plain(options));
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
      failed && new TenureError(failed.code, `Some mail of ${options.id} may be missing: ${failed.message}`),
  };
}
