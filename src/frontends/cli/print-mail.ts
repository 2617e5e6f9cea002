import type { Message, MessageHeader } from '../../catalog/mail/mailbox.js';
import type { MessageSent } from '../../operations/mail/deliver.js';
import { say, sayAside, sayText, warn, writeOut } from './output.js';

export function messageRow({ filename, from, subject }: MessageHeader): string {
  return `${filename}  from ${from ?? '<unknown>'}  ${subject ?? '(no subject)'}`;
}

/** Each field that has a value, with its name padded to `width`. */
export function printFields(fields: Record<string, string | null>, width: number): void {
  for (const [name, value] of Object.entries(fields)) if (value) say(`${name}:`.padEnd(width), value);
}

/** A pipe gets exactly these bytes. */
export function printContent(content: string | Uint8Array): void {
  if (content.length === 0) return;
  if (process.stdout.isTTY) sayText(Buffer.from(content).toString());
  else writeOut(content);
}

export function printMessage({ from, subject, inReplyTo, tags, body, problem }: Message): void {
  printFields({ from: from ?? '<unknown>', subject, 'in-reply-to': inReplyTo, tags: tags.join(', ') }, 13);
  say();
  printContent(body);
  if (problem !== null) warn(problem);
}

/** Standard output has the new message's name or, after a wait, only the reply's body. */
export function printSent({ filename, reply }: MessageSent<string>): void {
  if (!reply) return say(filename);
  sayAside({ text: messageRow(reply), colour: 'dim' });
  printContent(reply.body);
}
