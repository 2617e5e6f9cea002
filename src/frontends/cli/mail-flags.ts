import { isUtf8 } from 'node:buffer';
import { TenureError } from '../../base/errors.js';
import type { ActorOptions, OwnerOptions } from '../../supervisor/mail/addresses.js';
import { MAX_FILE_BYTES, tooLarge } from '../../catalog/mail/document.js';
import type { ReplyOptions } from '../../operations/mail/send.js';
import type { Including } from './arguments.js';
import { AS_FLAG, type Flags, OPEN_TIMEOUT_FLAG } from './flags.js';
import { untilInterrupted } from './format.js';
import { isRunAsSt2 } from '../st2/name.js';

export const DRAFT_FLAGS = {
  ...AS_FLAG,
  message: { value: 'TEXT', alias: 'm', describe: 'The body (default: standard input)' },
  subject: { value: 'TEXT', describe: 'One line' },
  wait: { describe: 'Wait for a reply, and print it' },
  ...OPEN_TIMEOUT_FLAG,
} as const satisfies Flags;

export const NAME_OPERANDS = ['[id]', '<NAME>'];

export function actorOptions(args: Including<typeof AS_FLAG>): ActorOptions {
  return { ...args.site, as: args.text('as'), allowFlat: isRunAsSt2() };
}

/** For a command whose operand is `[id]`. */
export function ownerOptions(args: Including<typeof AS_FLAG>): OwnerOptions {
  return { ...actorOptions(args), id: args.operands[0] };
}

/** For a command with `NAME_OPERANDS`. */
export function fileOptions(args: Including<typeof AS_FLAG>): OwnerOptions & { filename: string } {
  return { ...actorOptions(args), id: args.operands.at(-2), filename: args.operands.at(-1) ?? '' };
}

/** The owner as the user named it. */
export function nameAsTyped(args: Including<typeof AS_FLAG>): string {
  return args.operands[0] ?? args.text('as') ?? process.env.ST_AGENT ?? '';
}

export async function draftOptions(
  args: Including<typeof DRAFT_FLAGS> & Including<typeof AS_FLAG>,
): Promise<Omit<ReplyOptions, 'filename'>> {
  const timeoutMs = args.durationMs('timeout');
  const body = args.text('message') ?? (await readInput());
  // Whoever interrupts the wait must learn that the message was sent.
  const waiting = args.has('wait') && { wait: true, signal: untilInterrupted() };
  return { ...actorOptions(args), body, subject: args.text('subject'), timeoutMs, ...waiting };
}

/** Standard input. It stops at the size limit, since a pipe may have no end. */
export async function readInput(): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    if ((size += chunk.length) > MAX_FILE_BYTES) throw tooLarge();
  }
  const bytes = Buffer.concat(chunks);
  if (isUtf8(bytes)) return bytes.toString();
  throw new TenureError('usage', 'The input is not UTF-8. Nothing was written.');
}
