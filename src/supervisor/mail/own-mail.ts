import type { Declarations } from '../../catalog/declarations.js';
import { AddressBook, refuseIfGone } from './addresses.js';
import { Correspondent } from './post.js';

/** A message of tenure's own. Its name follows from its occasion, so that a repeat adds nothing. */
export interface Letter {
  name: string;
  text: string;
}

/** Throws if it cannot be sent. */
export async function mailOnce(
  declarations: Declarations,
  to: string,
  { name, text }: Letter,
): Promise<void> {
  const book = new AddressBook(declarations);
  const recipient = (await Correspondent.find(book, to)) ?? book.find(to);
  refuseIfGone(recipient);
  if (recipient instanceof Correspondent) await recipient.post(text, name);
  else if (!recipient.mailbox.find(name)) recipient.mailbox.inbox.add(text, name);
}
