import { bestEffort } from '../../../base/errors.js';
import { toMessage } from '../../../catalog/mail/mailbox.js';
import type { PromptStore } from '../../../runtime/prompts/store.js';
import { addressOfAgent } from '../../../supervisor/mail/addresses.js';
import { letterOnTurn } from '../../../supervisor/teams/letters.js';
import type { Delegator } from './delegator.js';

/* An owner that has dealt with something is not to spend a turn on the mail about it. If this fails, it only reads that too. */

/** The letter goes straight into the archive, so it counts as read whether it has come yet or not. */
export function archiveNewsOfTurn(
  { declarations, agent }: Delegator,
  store: PromptStore,
  promptId: string,
): void {
  bestEffort(() => {
    const entries = store.list();
    const entry = entries.find(({ id }) => id === promptId);
    const letter = entry && letterOnTurn(store, entries, entry);
    if (letter) addressOfAgent(declarations, agent).mailbox.archive.add(letter.text, letter.name);
  });
}

export function archiveNews({ declarations, agent }: Delegator, helper: string, tag: string): void {
  const { mailbox } = addressOfAgent(declarations, agent);
  bestEffort(() => {
    for (const name of mailbox.unread()) {
      const read = mailbox.inbox.read(name);
      const message = read && toMessage(name, read);
      if (message?.from === helper && message.tags.includes(tag)) mailbox.moveToArchive(name);
    }
  });
}
