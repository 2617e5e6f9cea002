import { TenureError } from '../../base/errors.js';
import { randomName } from '../../base/files.js';
import { sha256 } from '../../base/hash.js';

/* Where an agent's things are in Nomad. A variable's path has at most 128 letters, digits and the signs - _ ~ /. */

export const AGENTS_FOLDER = 'tenure/agents';
export const CLAIMS_FOLDER = 'tenure/claims';
export const REMOVALS_FOLDER = 'tenure/removed';
export const MAIL_FOLDER = 'tenure/mail';
export const KEY_PATH = 'tenure/key';
export const JOB_PREFIX = 'tenure.';

const LONGEST_KEY = 100;

/** A dot becomes ~, and each byte of any other sign an underscore and two hexadecimal digits. */
function keyOf(busId: string): string {
  return busId
    .replace(/[^A-Za-z0-9.-]/gu, (sign) => Buffer.from(sign).toString('hex').replace(/../g, '_$&'))
    .replaceAll('.', '~');
}

function busIdOfKey(key: string): string {
  return key
    .replaceAll('~', '.')
    .replace(/(_[0-9a-f]{2})+/g, (hex) => Buffer.from(hex.replaceAll('_', ''), 'hex').toString());
}

export function fitsInPath(busId: string): boolean {
  return keyOf(busId).length <= LONGEST_KEY;
}

export function refuseLongName(busId: string): void {
  if (fitsInPath(busId)) return;
  throw new TenureError(
    'invalid-spec',
    `${busId} is too long for a cluster. A bus id has at most ${LONGEST_KEY} letters, digits, dots and dashes; each byte of any other sign counts as three.`,
  );
}

export function agentPath(busId: string): string {
  return `${AGENTS_FOLDER}/${keyOf(busId)}`;
}

export function busIdOfPath(path: string): string {
  return busIdOfKey(path.slice(path.lastIndexOf('/') + 1));
}

export function claimPath(incarnation: string): string {
  return `${CLAIMS_FOLDER}/${incarnation}`;
}

export function removalPath(busId: string): string {
  return `${REMOVALS_FOLDER}/${keyOf(busId)}`;
}

export function mailFolder(busId: string): string {
  return `${MAIL_FOLDER}/${sha256(busId).slice(0, 32)}`;
}

/** With the incarnation in it, so that purging an old agent's job cannot hit a new one of the same name. */
export function jobId(busId: string, incarnation: string): string {
  return `${JOB_PREFIX}${keyOf(busId)}.${incarnation}`;
}

export function parseJobId(id: string): { busId: string; incarnation: string } | undefined {
  const [, key, incarnation] = /^tenure\.([\w~-]+)\.([0-9a-f]{16})$/.exec(id) ?? [];
  return key && incarnation ? { busId: busIdOfKey(key), incarnation } : undefined;
}

/** It lacks the prefix of agents' jobs, so that no listing takes it for one. */
export function visitId(): string {
  return `tenure-visit.${randomName()}`;
}
