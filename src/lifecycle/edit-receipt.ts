import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { bestEffort } from '../base/errors.js';
import { readVersioned } from '../base/files.js';
import { sha256 } from '../base/hash.js';
import { privateFolder } from '../catalog/paths.js';
import { FencedOut, type Transaction } from '../catalog/transaction.js';
import type { DesiredState } from '../spec/types.js';

const FORMAT_VERSION = 1;

/** An agent's latest state edit. By it a command that is repeated after a crash knows its own work. */
export interface Edit {
  beforeSha256: string;
  afterSha256: string;
  state: DesiredState;
  reason: string | null;
}

function receiptPath(catalog: string, busId: string): string {
  return join(privateFolder(catalog), 'edits', `${sha256(busId)}.json`);
}

/** Written before the edit itself, so that no crash can leave the edit without it. */
export function noteEdit(transaction: Transaction, catalog: string, busId: string, edit: Edit): void {
  const path = receiptPath(catalog, busId);
  fs.mkdirSync(dirname(path), { recursive: true });
  transaction.write(path, `${JSON.stringify({ version: FORMAT_VERSION, ...edit })}\n`);
}

export function wasLastEdit(catalog: string, busId: string, edit: Edit): boolean {
  const noted = readVersioned<Edit>(receiptPath(catalog, busId), FORMAT_VERSION);
  return (
    typeof noted !== 'string' &&
    (Object.keys(edit) as (keyof Edit)[]).every((key) => noted[key] === edit[key])
  );
}

/** Follows a commit, whose answer must stand even if this fails. A receipt that is left does no harm. */
export function forgetEdit(transaction: Transaction, catalog: string, busId: string): void {
  try {
    bestEffort(() => transaction.discard(receiptPath(catalog, busId)));
  } catch (error) {
    if (!(error instanceof FencedOut)) throw error;
  }
}
