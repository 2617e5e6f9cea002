import { type Hash, hash } from 'node:crypto';
import fs from 'node:fs';
import { TenureError } from './errors.js';
import { withDescriptor } from './files.js';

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

let chunk: Buffer | undefined;

/** Feeds a file to a hash, a piece at a time. Without O_NONBLOCK, opening a FIFO would wait for a writer. */
export function addFile(digest: Hash, path: string | Buffer, flags = fs.constants.O_NOFOLLOW): Hash {
  const buffer = (chunk ??= Buffer.allocUnsafeSlow(256 * 1024));
  return withDescriptor(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK | flags, (fd) => {
    for (let length; (length = fs.readSync(fd, buffer)) > 0;) digest.update(buffer.subarray(0, length));
    return digest;
  });
}
