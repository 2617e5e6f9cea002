import { hash } from 'node:crypto';
import { TenureError } from './errors.js';

export function sha256(bytes: Uint8Array | string): string {
  return hash('sha256', bytes);
}

/** Checks a digest that the user gave, and lowers its case. */
export function parseDigest(text: unknown, flag: string): string {
  if (typeof text === 'string' && /^[0-9a-f]{64}$/i.test(text)) return text.toLowerCase();
  throw new TenureError(
    'usage',
    `${flag} takes 64 hexadecimal digits, as sha256sum prints them, not ${JSON.stringify(text)}.`,
  );
}
