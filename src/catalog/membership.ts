import { dirname, join } from 'node:path';
import * as v from 'valibot';
import { TenureError } from '../base/errors.js';
import { listFolder, listIfFolder, lstatIfPresent, makeFolderDurably } from '../base/files.js';
import { StoredFormat } from '../base/json.js';
import { type AgentId, agentId } from '../spec/place.js';
import { ASSET_DIGESTS } from './departures.js';
import type { Transaction } from './transaction.js';
import { SETS_FOLDER } from './walk.js';

const DIGESTS = v.array(v.string());

/**
 * Which set published an agent, and what it wrote. A digest is listed before its file is written, beside the one that
 * it replaces, so that an apply that is repeated after a crash knows its own work.
 */
const MEMBERSHIP = v.object({
  set: v.string(),
  spec: DIGESTS,
  assets: ASSET_DIGESTS,
});
export type Membership = v.InferOutput<typeof MEMBERSHIP>;

const FORMAT = new StoredFormat(1, MEMBERSHIP);
const ENDING = '.json';

export type Member = Pick<AgentId, 'host' | 'identity'>;

/** Not in `.tenure/`, so that it travels through git with the seats. */
function pathOf(catalog: string, { host, identity }: Member): string {
  return join(catalog, SETS_FOLDER, host, identity + ENDING);
}

/** Undefined if the agent is of no set. */
export function readMembership(catalog: string, member: Member): Membership | undefined {
  const path = pathOf(catalog, member);
  const stored = FORMAT.read(path);
  if (stored !== 'damaged') return stored === 'missing' ? undefined : stored;
  throw new TenureError(
    'io',
    `${path} is damaged, so the set of ${member.host}.${member.identity} is unknown. Restore it, or delete it and use --adopt.`,
  );
}

/** What an agent's set wrote into its seat. A damaged note proves nothing, so then no file counts as the set's. */
export function assetsOfSet(catalog: string, member: Member): Membership['assets'] {
  const stored = FORMAT.read(pathOf(catalog, member));
  return typeof stored === 'string' ? [] : stored.assets;
}

/** The agents of all sets. */
export function listMembers(catalog: string): AgentId[] {
  const root = join(catalog, SETS_FOLDER);
  return listFolder(root).flatMap((host) =>
    listIfFolder(join(root, host))
      .filter((name) => name.endsWith(ENDING) && !name.startsWith('.'))
      .map((name) => agentId(host, name.slice(0, -ENDING.length))),
  );
}

export function writeMembership(
  transaction: Transaction,
  catalog: string,
  member: Member,
  membership: Membership,
): void {
  const path = pathOf(catalog, member);
  makeFolderDurably(dirname(path));
  transaction.write(path, FORMAT.encode(membership));
}

/** So that another agent of the same name is not taken for the set's. */
export function forgetMembership(transaction: Transaction, catalog: string, member: Member): void {
  const path = pathOf(catalog, member);
  if (lstatIfPresent(path)) transaction.discard(path);
}
