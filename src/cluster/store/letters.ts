import { basename } from 'node:path';
import { TenureError } from '../../base/errors.js';
import { formatSize } from '../../base/units.js';
import type { BoxName } from '../../catalog/mail/mailbox.js';
import { isFileName } from '../../catalog/mail/names.js';
import type { Nomad } from '../nomad/http.js';
import {
  type Listed,
  listVariables,
  MAX_VARIABLE_BYTES,
  readVariable,
  type Variable,
  writeVariable,
} from '../nomad/variables.js';
import type { Address, Entry } from './entry.js';
import { openSealed } from './keys.js';
import { KEY_PATH, mailFolder } from './names.js';
import { seal } from './seal.js';

/* A message in a variable. It waits there for its agent's node. One that no node will fetch stays, and is read there. */

const MOST_BYTES = MAX_VARIABLE_BYTES - 1024;

export interface Letter {
  variable: Variable;
  filename: string;
  box: BoxName;
}

/** Gives its path. It is safe to repeat. */
export async function postLetter(
  nomad: Nomad,
  to: string,
  lock: Address['lock'],
  { filename, text }: { filename: string; text: string },
): Promise<string> {
  const items: Variable['Items'] = lock
    ? { keyId: lock.keyId, sealed: seal(lock.publicKey, text) }
    : { text };
  if (Math.max(Buffer.byteLength(text), items.sealed?.length ?? 0) > MOST_BYTES)
    throw new TenureError(
      'too-large',
      `A message from one agent of a cluster to another has at most ${formatSize(MOST_BYTES)}, also once it is sealed. Nothing was sent.`,
    );
  const path = `${mailFolder(to)}/${basename(filename, '.md')}`;
  await writeVariable(nomad, path, items, 0);
  return path;
}

export async function readLetter(nomad: Nomad, { Path: path }: Listed): Promise<Letter | undefined> {
  const filename = `${basename(path)}.md`;
  const variable = isFileName(filename) ? await readVariable(nomad, path) : undefined;
  return variable && { variable, filename, box: variable.Items.box === 'archive' ? 'archive' : 'inbox' };
}

/** Whether it was sent to this agent, and not to an earlier one of its name. */
export function isFor({ key, createIndex }: Entry, { variable: { Items, CreateIndex } }: Letter): boolean {
  return Items.keyId === undefined ? CreateIndex > createIndex : Items.keyId === key?.id;
}

export async function textOf(nomad: Nomad, { variable: { Items, Path } }: Letter): Promise<string> {
  const text = Items.text ?? (await openSealed(nomad, Items.keyId ?? '', Items.sealed ?? ''))?.text;
  if (text !== undefined) return text;
  throw new TenureError('io', `The Nomad variable ${Path} is damaged, or ${KEY_PATH} does not open it.`);
}

/** The letters to `owner` that are not on their way to `agent`, the one who has that name. Oldest first. */
export async function listKept(nomad: Nomad, owner: string, agent: Entry | undefined): Promise<Letter[]> {
  const { listed } = await listVariables(nomad, mailFolder(owner));
  const letters = await Promise.all(listed.map((one) => readLetter(nomad, one)));
  return letters.flatMap((letter) => (letter && !(agent && isFor(agent, letter)) ? letter : []));
}

export async function archiveLetter(nomad: Nomad, { variable }: Letter): Promise<void> {
  await writeVariable(nomad, variable.Path, { ...variable.Items, box: 'archive' }, variable.ModifyIndex);
}
