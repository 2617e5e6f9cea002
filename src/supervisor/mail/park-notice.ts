import type { Declarations } from '../../catalog/declarations.js';
import { formatMessage } from '../../catalog/mail/mailbox.js';
import { fileNameFor } from '../../catalog/mail/names.js';
import type { LaunchRecord } from '../../runtime/record.js';
import type { Agent } from '../../spec/types.js';
import { mailOnce } from './own-mail.js';

/** Mails an agent's `supervisor`, if it has one. A repeat sends nothing. Throws if it cannot be sent. */
export async function tellOfParking(
  declarations: Declarations,
  agent: Agent,
  { runtimeId, tag, exited, claim }: LaunchRecord,
  cause: string,
): Promise<void> {
  if (agent.supervisor === null) return;
  const name = fileNameFor(Date.parse((exited ?? claim)?.at ?? '') || Date.now(), tag);
  // st2's sender, subject and tag, which agents' prompts look for.
  const text = formatMessage(`st2.${agent.host}`, {
    subject: `crash-loop: ${agent.busId} parked`,
    tags: ['crash-loop'],
    body: `The task ${runtimeId} is parked. It ${cause}`,
  });
  await mailOnce(declarations, agent.supervisor.id, { name, text });
}
