import type { Declarations } from '../catalog/declarations.js';
import type { Agent } from '../spec/types.js';
import { AddressBook, refuseIfGone } from './addresses.js';
import { fileNameFor } from './names.js';
import { formatMessage } from './send.js';

export interface Parking {
  runtimeId: string;
  /** Its last launch, and when that ended. */
  tag: string;
  atMs: number;
  cause: string;
}

/** Mails an agent's `supervisor`, if it has one. A repeat sends nothing. Throws if it cannot be sent. */
export function tellOfParking(declarations: Declarations, agent: Agent, parking: Parking): void {
  if (agent.supervisor === null) return;
  const supervisor = new AddressBook(declarations).find(agent.supervisor.id);
  refuseIfGone(supervisor);
  const name = fileNameFor(parking.atMs, parking.tag);
  if (supervisor.mailbox.archive.has(name)) return;
  // st2's sender, subject and tag, which agents' prompts look for.
  const text = formatMessage(`st2.${agent.host}`, {
    subject: `crash-loop: ${agent.busId} parked`,
    tags: ['crash-loop'],
    body: `The task ${parking.runtimeId} is parked. It ${parking.cause}`,
  });
  supervisor.mailbox.inbox.add(text, name);
}
