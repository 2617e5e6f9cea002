import type { Declarations } from '../../catalog/declarations.js';
import type { Agent } from '../../spec/types.js';
import { AddressBook, refuseIfGone } from './addresses.js';
import { fileNameFor } from '../../catalog/mail/names.js';
import { Correspondent } from './post.js';
import { formatMessage } from '../../catalog/mail/mailbox.js';

export interface Parking {
  runtimeId: string;
  /** Its last launch, and when that ended. */
  tag: string;
  atMs: number;
  cause: string;
}

/** Mails an agent's `supervisor`, if it has one. A repeat sends nothing. Throws if it cannot be sent. */
export async function tellOfParking(
  declarations: Declarations,
  agent: Agent,
  parking: Parking,
): Promise<void> {
  if (agent.supervisor === null) return;
  const name = fileNameFor(parking.atMs, parking.tag);
  // st2's sender, subject and tag, which agents' prompts look for.
  const text = formatMessage(`st2.${agent.host}`, {
    subject: `crash-loop: ${agent.busId} parked`,
    tags: ['crash-loop'],
    body: `The task ${parking.runtimeId} is parked. It ${parking.cause}`,
  });
  const book = new AddressBook(declarations);
  const supervisor = (await Correspondent.find(book, agent.supervisor.id)) ?? book.find(agent.supervisor.id);
  refuseIfGone(supervisor);
  if (supervisor instanceof Correspondent) await supervisor.post(text, name);
  else if (!supervisor.mailbox.archive.has(name)) supervisor.mailbox.inbox.add(text, name);
}
