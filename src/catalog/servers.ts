import fs from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { bestEffort } from '../base/errors.js';
import { listFolder, makeFolder, replaceFile } from '../base/files.js';
import { StoredFormat } from '../base/json.js';
import { holderOf, ownFileName } from '../platform/holders.js';

/* Each `tenure serve` notes where it can be reached, so that others can make links to it. */

const SERVER = v.object({ url: v.string(), isReadOnly: v.boolean() });
export type Server = v.InferOutput<typeof SERVER>;

const FORMAT = new StoredFormat(1, SERVER);

/** Gives the function that takes the note back. */
export function announceServer(folder: string, server: Server): () => void {
  makeFolder(folder);
  for (const name of listFolder(folder))
    if (holderOf(name)?.isAlive === false) bestEffort(() => fs.unlinkSync(join(folder, name)));
  const path = join(folder, ownFileName());
  replaceFile(path, FORMAT.encode(server));
  return () => bestEffort(() => fs.unlinkSync(path));
}

/** Of those that run, the best is one through which a person can answer, and then one that a phone can reach. */
export function findServer(folder: string): Server | undefined {
  const running = listFolder(folder)
    .filter((name) => holderOf(name)?.isAlive)
    .map((name) => FORMAT.read(join(folder, name)))
    .filter((server) => typeof server !== 'string');
  const worth = ({ url, isReadOnly }: Server): number =>
    2 * Number(!isReadOnly) + Number(url.startsWith('https:'));
  return running.sort((a, b) => worth(b) - worth(a))[0];
}

export function linkToAgent({ url }: Server, busId: string): string {
  return `${url}/#/agents/${encodeURIComponent(busId)}`;
}
