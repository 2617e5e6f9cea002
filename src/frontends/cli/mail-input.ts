import { isUtf8 } from 'node:buffer';
import { TenureError } from '../../base/errors.js';
import { readUpTo } from '../../base/files.js';
import { MAX_FILE_BYTES, tooLarge } from '../../catalog/mail/document.js';
import { text } from '../../operations/table/fields.js';
import { untilInterrupted } from './format.js';

export const MESSAGE = text('TEXT', 'The body (default: standard input)', { alias: 'm' });

export async function prepareDraft(args: {
  message?: string | undefined;
  wait?: boolean | undefined;
}): Promise<{ body: string; signal: AbortSignal | undefined }> {
  const body = args.message ?? (await readInput());
  // Whoever interrupts the wait must learn that the message was sent.
  return { body, signal: args.wait ? untilInterrupted() : undefined };
}

/** The owner as the user named it. */
export function nameAsTyped(args: { id?: string | undefined; as?: string | undefined }): string {
  return args.id ?? args.as ?? process.env.ST_AGENT ?? '';
}

/** Standard input. It stops at the size limit, since a pipe may have no end. */
export async function readInput(): Promise<string> {
  const bytes = await readUpTo(MAX_FILE_BYTES, process.stdin);
  if (bytes.length > MAX_FILE_BYTES) throw tooLarge();
  if (isUtf8(bytes)) return bytes.toString();
  throw new TenureError('usage', 'The input is not UTF-8. Nothing was written.');
}
