import { dirname, join } from 'node:path';
import * as v from 'valibot';
import { makeFolder } from '../../base/files.js';
import { sha256 } from '../../base/hash.js';
import { openChoice, StoredFormat } from '../../base/json.js';
import { privateFolder } from '../../catalog/paths.js';
import type { Transaction } from '../../catalog/transaction.js';
import type { DesiredState } from '../../spec/types.js';

/** An agent's latest state edit. By it a command that is repeated after a crash knows its own work. */
export const EDIT = v.object({
  beforeSha256: v.string(),
  afterSha256: v.string(),
  state: openChoice<DesiredState>(),
  reason: v.nullable(v.string()),
});
export type Edit = v.InferOutput<typeof EDIT>;

const FORMAT = new StoredFormat(1, EDIT);

function receiptPath(catalog: string, busId: string): string {
  return join(privateFolder(catalog), 'edits', `${sha256(busId)}.json`);
}

/** Written before the edit itself, so that no crash can leave the edit without it. */
export function noteEdit(transaction: Transaction, catalog: string, busId: string, edit: Edit): void {
  const path = receiptPath(catalog, busId);
  makeFolder(dirname(path));
  transaction.write(path, FORMAT.encode(edit));
}

export function readLastEdit(catalog: string, busId: string): Edit | undefined {
  const noted = FORMAT.read(receiptPath(catalog, busId));
  return typeof noted === 'string' ? undefined : noted;
}

export function forgetEdit(transaction: Transaction, catalog: string, busId: string): void {
  transaction.discard(receiptPath(catalog, busId));
}
