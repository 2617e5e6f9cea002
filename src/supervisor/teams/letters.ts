import type { JournalEvent } from '../../catalog/journal.js';
import { formatMessage } from '../../catalog/mail/mailbox.js';
import { fileNameFor } from '../../catalog/mail/names.js';
import { successorOf } from '../../runtime/prompts/continuations.js';
import { isSlashCommand } from '../../runtime/prompts/matching.js';
import type { PromptEntry, PromptStore } from '../../runtime/prompts/store.js';
import type { Letter } from '../mail/own-mail.js';

/* What an owner is told of a helper. A subject is typed into the owner's terminal, so it has none of the helper's words. */

export const HELPER_TAG = 'helper';
export const BLOCKED_TAG = 'blocked';
const MOST_ANSWER_CHARACTERS = 20_000;

export interface DatedLetter extends Letter {
  atMs: number;
}

function letter(
  busId: string,
  at: string,
  occasion: string,
  draft: { subject: string; tag: string; body: string },
): DatedLetter {
  const atMs = Date.parse(at);
  const text = formatMessage(busId, {
    subject: `${busId} ${draft.subject}`,
    tags: [HELPER_TAG, draft.tag],
    body: draft.body,
  });
  return { name: fileNameFor(atMs, `${busId} ${occasion}`), text, atMs };
}

/** Undefined for a turn that is not over or will go on, and for a command such as /clear. */
export function letterOnTurn(
  store: PromptStore,
  entries: PromptEntry[],
  entry: PromptEntry,
): DatedLetter | undefined {
  const ended = entry.state === 'ended' ? store.readEnded(entry) : undefined;
  if (!ended || successorOf(entries, entry) !== undefined) return undefined;
  const { outcome, answer, cause } = ended.ending;
  if (outcome === 'done' && answer === null && isSlashCommand(store.readTyped(entry)?.text ?? ''))
    return undefined;
  const about = `Prompt ${entry.id}: ${outcome}`;
  const rest =
    (answer?.length ?? 0) > MOST_ANSWER_CHARACTERS
      ? '\n\n[The answer is cut here. A wait for this prompt gives all of it.]'
      : '';
  const draft =
    outcome === 'done'
      ? {
          subject: 'is done',
          tag: 'done',
          body: `${about}.\n\n${answer?.slice(0, MOST_ANSWER_CHARACTERS) ?? ''}${rest}`,
        }
      : { subject: 'has failed', tag: 'failed', body: `${about}. ${cause}` };
  return letter(store.name.busId, ended.at, entry.id, draft);
}

/** `first` is the event with which it began, and `last` the one that says most. */
export function letterOnNeed(busId: string, first: JournalEvent, last: JournalEvent): DatedLetter {
  const { kind, dialogId, request, code } = last.details;
  const dialog =
    typeof dialogId === 'string' && typeof request === 'string'
      ? `Dialog ${dialogId}:\n\n${request}`
      : undefined;
  const body = dialog ?? last.message;
  const draft =
    code === 'finished'
      ? { subject: 'is done', tag: 'done', body }
      : last.type === 'hold'
        ? { subject: 'has failed', tag: 'failed', body }
        : {
            subject: kind === 'question' && dialog ? 'asks a question' : 'needs a person',
            tag: BLOCKED_TAG,
            body,
          };
  return letter(busId, first.at, `${first.type} ${first.runtimeId}`, draft);
}
