import crypto, { type KeyObject } from 'node:crypto';
import { deflateRawSync, inflateRawSync } from 'node:zlib';

/*
 * One Nomad policy covers all supervisors, so each can read every agent's variable and mail. Their text is therefore
 * sealed to its agent's key: X25519 with a throwaway key, then AES-256-GCM. Anyone can seal, and only the key opens.
 */

// What makes 32 bytes an X25519 key in PKCS #8.
const KEY_HEADER = Buffer.from('302e020100300506032b656e04220420', 'hex');
const CIPHER = 'aes-256-gcm';
// Each cipher key is used once.
const NONCE = Buffer.alloc(12);

function importKey(key: string): KeyObject {
  const der = Buffer.concat([KEY_HEADER, Buffer.from(key, 'base64url')]);
  return crypto.createPrivateKey({ key: der, format: 'der', type: 'pkcs8' });
}

function cipherKey(key: string, otherPublicKey: string): Buffer {
  const jwk = { kty: 'OKP', crv: 'X25519', x: otherPublicKey };
  const publicKey = crypto.createPublicKey({ key: jwk, format: 'jwk' });
  return crypto.hash('sha256', crypto.diffieHellman({ privateKey: importKey(key), publicKey }), 'buffer');
}

export function randomKey(): string {
  return crypto.randomBytes(32).toString('base64url');
}

export function deriveKey(parent: string, id: string): string {
  return crypto.createHmac('sha256', parent).update(id).digest('base64url');
}

export function publicKeyOf(key: string): string {
  return String(importKey(key).export({ format: 'jwk' }).x);
}

/** It is compressed first, which pays for the base64. */
export function seal(publicKey: string, text: string): string {
  const throwaway = randomKey();
  const cipher = crypto.createCipheriv(CIPHER, cipherKey(throwaway, publicKey), NONCE);
  const body = Buffer.concat([cipher.update(deflateRawSync(text)), cipher.final()]);
  return [publicKeyOf(throwaway), cipher.getAuthTag().toString('base64'), body.toString('base64')].join('.');
}

/** Undefined if it is damaged, or sealed to another key. */
export function unseal(key: string, sealed: string): string | undefined {
  const [publicKey = '', tag = '', body = ''] = sealed.split('.');
  try {
    const cipher = crypto.createDecipheriv(CIPHER, cipherKey(key, publicKey), NONCE, { authTagLength: 16 });
    cipher.setAuthTag(Buffer.from(tag, 'base64'));
    return inflateRawSync(Buffer.concat([cipher.update(body, 'base64'), cipher.final()])).toString();
  } catch {
    return undefined;
  }
}
