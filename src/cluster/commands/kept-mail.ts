import { dirname } from 'node:path';
import { TenureError } from '../../base/errors.js';
import { plural } from '../../base/text.js';
import { headerOf, type Message, toMessage } from '../../catalog/mail/mailbox.js';
import { type Finding, warning } from '../../operations/doctor/findings.js';
import type { ListMessagesInput, MessageList } from '../../operations/mail/message-ls.js';
import { call } from '../calls/call.js';
import type { Nomad } from '../nomad/http.js';
import { listVariables } from '../nomad/variables.js';
import { type Entry, lockOf } from '../store/entry.js';
import { type Letter, listKept, postLetter, textOf } from '../store/letters.js';
import { clusterCommand, listEveryName } from '../store/lookup.js';
import { MAIL_FOLDER, mailFolder } from '../store/names.js';
import { readDeclared } from '../store/store.js';

/* Unread mail that no node holds for its reader: what was on its way to an agent at its unpublish, and its last answers. */

/** Before an unpublish puts the agent's catalog out of reach. Gives a warning for each message that stays there. */
export async function rescueAnswers(nomad: Nomad, entry: Entry): Promise<string[]> {
  const { letters, node } = await call(nomad, entry, 'unreadByGuests', {});
  const warnings: string[] = [];
  for (const { to, filename, path, text } of letters) {
    const stays = `a message to ${to} is unread, and too large or damaged to be kept; it stays on ${node}: ${path}`;
    try {
      if (text === null) warnings.push(stays);
      else await postLetter(nomad, to, entry.key && lockOf(entry.key), { filename, text });
    } catch (error) {
      if (!(error instanceof TenureError) || error.code !== 'too-large') throw error;
      warnings.push(stays);
    }
  }
  return warnings;
}

export async function keptFor(nomad: Nomad, owner: string): Promise<Letter[]> {
  return listKept(nomad, owner, await readDeclared(nomad, owner));
}

/** Undefined if no mail to an earlier agent of this name is unread. */
export async function undeliveredTo(nomad: Nomad, busId: string): Promise<Finding | undefined> {
  const { length } = (await keptFor(nomad, busId)).filter(({ box }) => box === 'inbox');
  const message = `${plural(length, 'message')} did not reach ${busId} before it was unpublished`;
  const fix = clusterCommand('message', 'ls', busId, '--orphan');
  return length > 0 ? warning('undelivered-mail', busId, message, fix) : undefined;
}

export async function findUndelivered(nomad: Nomad): Promise<Finding[]> {
  const folders = new Set((await listVariables(nomad, MAIL_FOLDER)).listed.map(({ Path }) => dirname(Path)));
  if (folders.size === 0) return [];
  const owners = (await listEveryName(nomad)).filter((busId) => folders.has(mailFolder(busId)));
  return (await Promise.all(owners.map((busId) => undeliveredTo(nomad, busId)))).flatMap((one) => one ?? []);
}

export function messageIn(filename: string, text: string): Message {
  return toMessage(filename, { bytes: Buffer.from(text), problem: null });
}

export async function selectKept(
  nomad: Nomad,
  letters: Letter[],
  { archive, from, sinceMs = -1, includeBody }: ListMessagesInput,
): Promise<MessageList['messages']> {
  const inBox = letters.filter(({ box }) => box === (archive ? 'archive' : 'inbox'));
  const messages = await Promise.all(
    inBox.map(async (one) => messageIn(one.filename, await textOf(nomad, one))),
  );
  return messages
    .filter((message) => message.ts > sinceMs && (from === undefined || message.from === from))
    .map((message) => (includeBody ? message : headerOf(message)));
}
