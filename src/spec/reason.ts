import { MAX_REASON_BYTES } from './limits.js';

/** Why `text` cannot be a desired state's reason, worded to follow "The reason". */
export function reasonProblem(text: string): string | undefined {
  const bytes = Buffer.byteLength(text);
  if (bytes === 0) return 'may not be empty';
  if (bytes > MAX_REASON_BYTES) return `is ${bytes} bytes long, and the limit is ${MAX_REASON_BYTES}`;
  if (text.includes('\0')) return 'may not contain a NUL character';
  if (/\p{Cs}/u.test(text)) return 'is not valid Unicode';
  return undefined;
}
