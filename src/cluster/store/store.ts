import * as v from 'valibot';
import { TenureError } from '../../base/errors.js';
import { asShape, type Shape } from '../../base/json.js';
import type { Nomad } from '../nomad/http.js';
import { type Listed, listVariables, readVariable, writeVariable } from '../nomad/variables.js';
import {
  type Address,
  type AgentRecord,
  type Content,
  type Entry,
  isSameVersion,
  NODE,
  type NodeName,
  toAddress,
  toEntry,
  toItems,
} from './entry.js';
import { makeKey } from './keys.js';
import { agentPath, AGENTS_FOLDER, busIdOfPath, claimPath, fitsInPath, removalPath } from './names.js';

/** What stays of an unpublished agent, so that a repeat can tell it from a name that never was. */
const REMOVAL = v.object({
  incarnation: v.string(),
  node: v.string(),
  /** Missing if an earlier release unpublished it. */
  nodeId: v.optional(v.string()),
  unproven: v.optional(v.pipe(v.string(), v.parseJson(), v.array(v.string()))),
});
export type Removal = v.InferOutput<typeof REMOVAL>;

/** The claim is read after the variable. A node does it the other way round, so one of the two sees the other. */
export async function readEntry(nomad: Nomad, busId: string): Promise<Entry | undefined> {
  const variable = fitsInPath(busId) ? await readVariable(nomad, agentPath(busId)) : undefined;
  const entry = variable && (await toEntry(nomad, variable));
  return entry && { ...entry, node: entry.node ?? (await readClaim(nomad, entry.record.incarnation)) };
}

/** Undefined also for an agent whose unpublish has committed. */
export async function readDeclared(nomad: Nomad, busId: string): Promise<Entry | undefined> {
  const entry = await readEntry(nomad, busId);
  return entry?.record.isRemoved ? undefined : entry;
}

export async function isOutdated(nomad: Nomad, entry: Entry): Promise<boolean> {
  const latest = await readDeclared(nomad, entry.busId);
  return !latest || !isSameVersion(latest, entry);
}

/** For a supervisor, which can open no other agent's variable. */
export async function readAddress(nomad: Nomad, busId: string): Promise<Address | undefined> {
  const variable = fitsInPath(busId) ? await readVariable(nomad, agentPath(busId)) : undefined;
  const address = variable && (await toAddress(nomad, variable));
  return address?.standing === 'unpublished' ? undefined : address;
}

export async function listBusIds(nomad: Nomad): Promise<string[]> {
  return (await listEntries(nomad)).map(({ Path }) => busIdOfPath(Path));
}

export async function listEntries(nomad: Nomad): Promise<Listed[]> {
  const { listed } = await listVariables(nomad, AGENTS_FOLDER);
  const { namespace = '' } = nomad.settings.query;
  // Nomad lists, and even stores, variables in a namespace that does not exist.
  if (
    listed.length === 0 &&
    (await nomad.send(`/v1/namespace/${encodeURIComponent(namespace)}`)).status === 404
  )
    throw new TenureError('not-found', `Nomad has no namespace ${namespace}. Check NOMAD_NAMESPACE.`);
  return listed;
}

/** False if there is a variable of that name. Without `keyId`, it gets a new key. */
export async function createEntry(
  nomad: Nomad,
  content: Content,
  record: AgentRecord,
  keyId?: string,
): Promise<boolean> {
  const path = agentPath(`${record.host}.${record.identity}`);
  const items = await toItems(content, record, await makeKey(nomad, keyId));
  return (await writeVariable(nomad, path, items, 0)) !== undefined;
}

/** False if someone else has written since `entry` was read. */
export async function updateEntry(
  nomad: Nomad,
  entry: Entry,
  changes: Partial<AgentRecord>,
  content: Content = entry,
): Promise<boolean> {
  const record = { ...entry.record, node: entry.node, ...changes };
  const items = await toItems(content, record, entry.key ?? (await makeKey(nomad)));
  return (await writeVariable(nomad, entry.path, items, entry.index)) !== undefined;
}

export async function readClaim(nomad: Nomad, incarnation: string): Promise<NodeName | null> {
  return (await readItems(nomad, claimPath(incarnation), NODE)) ?? null;
}

/** The first claim stands. It is a variable of its own, so that no node needs the right to change a spec. */
export async function claim(nomad: Nomad, incarnation: string, { id, name }: NodeName): Promise<void> {
  await writeVariable(nomad, claimPath(incarnation), { id, name }, 0);
}

/** Notes the folder in which a node keeps this incarnation's catalog, unless one is noted. Gives the one that stands. */
export async function claimFolder(
  nomad: Nomad,
  incarnation: string,
  { id, name }: NodeName,
  folder: string,
): Promise<string> {
  const path = claimPath(incarnation);
  for (;;) {
    const found = await readVariable(nomad, path);
    if (found?.Items.folder !== undefined) return found.Items.folder;
    const items = { id, name, ...found?.Items, folder };
    if (await writeVariable(nomad, path, items, found?.ModifyIndex ?? 0)) return folder;
  }
}

/** A node's word that it has ended an agent which was taken over from it. */
export async function noteLeft(nomad: Nomad, incarnation: string, { id, name }: NodeName): Promise<void> {
  await writeVariable(nomad, claimPath(incarnation), { id, name, hasLeft: 'true' });
}

export async function hasLeft(nomad: Nomad, incarnation: string): Promise<boolean> {
  return (await readVariable(nomad, claimPath(incarnation)))?.Items.hasLeft === 'true';
}

export async function readRemoval(nomad: Nomad, busId: string): Promise<Removal | undefined> {
  return fitsInPath(busId) ? readItems(nomad, removalPath(busId), REMOVAL) : undefined;
}

async function readItems<T>(nomad: Nomad, path: string, shape: Shape<T>): Promise<T | undefined> {
  const variable = await readVariable(nomad, path);
  const items = variable && asShape(shape, variable.Items);
  if (variable && !items) throw new TenureError('io', `The Nomad variable ${path} is damaged; restore it.`);
  return items;
}
