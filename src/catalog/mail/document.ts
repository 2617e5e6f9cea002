import { TenureError } from '../../base/errors.js';
import { formatSize } from '../../base/units.js';

/* The layout of a message and of a link: `key: value` lines between two `---` lines, then the body. Nothing is quoted. */

/** For all that tenure writes here, header included. */
export const MAX_FILE_BYTES = 1024 * 1024;

export interface Document {
  fields: Map<string, string>;
  body: string;
}

/** Without both `---` lines, all of the text is the body. */
export function parseDocument(text: string): Document {
  const opening = /^\ufeff?---\r?\n/.exec(text)?.[0];
  const end = opening === undefined ? -1 : text.indexOf('\n---', opening.length - 1);
  if (opening === undefined || end < 0) return { fields: new Map(), body: text };
  const fields = new Map<string, string>();
  for (const line of text.slice(opening.length, end).split('\n')) {
    const colon = line.indexOf(':');
    if (colon >= 0) fields.set(line.slice(0, colon).trim(), line.slice(colon + 1).trim());
  }
  const bodyAt = text.indexOf('\n', end + 1) + 1;
  return { fields, body: bodyAt === 0 ? '' : text.slice(bodyAt) };
}

/** A field without a value is left out. */
export function formatDocument(fields: Record<string, string | undefined>, body: string): string {
  checkText('body', body);
  const lines = Object.entries(fields).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}: ${checkLine(key, value)}\n`,
  );
  return checkSize(`---\n${lines.join('')}---\n${body}${body === '' || body.endsWith('\n') ? '' : '\n'}`);
}

export function checkText(what: string, text: unknown): asserts text is string {
  if (typeof text !== 'string' || /\p{Cs}/u.test(text))
    throw new TenureError('usage', `The ${what} must be valid Unicode text.`);
}

/** A line break would start another field. */
export function checkLine(what: string, text: unknown): string {
  checkText(what, text);
  if (!/[\r\n]/.test(text)) return text;
  throw new TenureError('usage', `The ${what} must be one line. Nothing was written.`);
}

export function checkSize(text: string): string {
  if (Buffer.byteLength(text) <= MAX_FILE_BYTES) return text;
  throw tooLarge();
}

export function tooLarge(): TenureError {
  return new TenureError(
    'usage',
    `The text is over the limit of ${formatSize(MAX_FILE_BYTES)}. Nothing was written. Put it in a file, and name that.`,
  );
}

export function splitTags(text = ''): string[] {
  return text
    .split(',')
    .map((tag) => tag.trim())
    .filter((tag) => tag !== '');
}

export function joinTags(tags: readonly string[] = []): string | undefined {
  if (!Array.isArray(tags)) throw new TenureError('usage', 'The tags must be a list.');
  return splitTags(tags.map((tag) => checkLine('tag', tag)).join()).join(', ') || undefined;
}
