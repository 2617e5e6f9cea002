import { createHmac, randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { ifPresent } from '../base/errors.js';
import { privateFolder } from './paths.js';
import type { Transaction } from './transaction.js';

/**
 * A set's notes travel through git, and a plain hash would let their readers guess at a secret. So a secret's digest
 * is keyed, and the key stays in `.tenure/`.
 */
export class DigestKey {
  private readonly path: string;
  private key: Buffer | undefined;

  constructor(catalog: string) {
    this.path = join(privateFolder(catalog), 'set-key');
    this.key = ifPresent(() => fs.readFileSync(this.path));
  }

  /** Whether `noted` has this digest, plain or keyed. */
  isAmong(sha256: string, noted: string[] = []): boolean {
    return noted.includes(sha256) || (this.key !== undefined && noted.includes(keyed(this.key, sha256)));
  }

  seal(transaction: Transaction, sha256: string): string {
    if (this.key) return keyed(this.key, sha256);
    const key = randomBytes(32);
    transaction.write(this.path, key);
    this.key = key;
    return keyed(key, sha256);
  }
}

function keyed(key: Buffer, sha256: string): string {
  return createHmac('sha256', key).update(sha256).digest('hex');
}
