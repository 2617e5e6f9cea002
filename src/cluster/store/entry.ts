import * as v from 'valibot';
import { ADAPTER_NAMES } from '../../adapters/names.js';
import { BUILD } from '../../base/build-info.js';
import { TenureError } from '../../base/errors.js';
import { sha256 } from '../../base/hash.js';
import { asShape, parseJsonObject, StoredFormat } from '../../base/json.js';
import { issuesOfSpec, type SpecIssue } from '../../catalog/issue.js';
import { parseBytes } from '../../catalog/parse-cache.js';
import { canonicalSpecPath } from '../../catalog/paths.js';
import { EDIT } from '../../operations/lifecycle/edit-receipt.js';
import { resolveSpec } from '../../spec/resolve.js';
import type { Agent } from '../../spec/types.js';
import type { Nomad } from '../nomad/http.js';
import { MAX_VARIABLE_BYTES, type Variable } from '../nomad/variables.js';
import { PACKED_FILE, type PackedFile } from './files.js';
import { type AgentKey, openSealed } from './keys.js';
import { agentPath, KEY_PATH } from './names.js';
import { publicKeyOf, randomKey, seal } from './seal.js';

// For the record, which grows with a node and a move, and for the edit that retires the spec.
const KEPT_FREE_BYTES = 4096;
// The same, compressed. Sealing makes what cannot be compressed a little larger.
const KEPT_FREE_SEALED_BYTES = 2560;

export const NODE = v.object({ id: v.string(), name: v.string() });
export type NodeName = v.InferOutput<typeof NODE>;

const INCARNATION = v.pipe(v.string(), v.regex(/^[0-9a-f]{16}$/));

const BERTH = v.object({ incarnation: INCARNATION, node: NODE });

const RECORD = v.looseObject({
  host: v.string(),
  identity: v.string(),
  /** Names its job, and its catalog on the node. A move starts a new one. */
  incarnation: INCARNATION,
  node: v.nullable(NODE),
  /** The version of tenure. */
  writtenBy: v.string(),
  /** Its writer's. A node with another does not claim the agent. */
  protocol: v.optional(v.string()),
  /** Where a move that has begun will take it. */
  next: v.nullish(BERTH),
  /** Where it was taken over from. Those jobs stay, so that a node that does come back hears of it. */
  abandoned: v.optional(v.array(BERTH)),
  /** Its unpublish has committed, and only the clean-up is left. */
  isRemoved: v.optional(v.boolean()),
  /** The doubts that its unpublish has accepted. */
  unproven: v.optional(v.array(v.string())),
  /** Its owner, by the key that no later agent of that name has. */
  owner: v.nullish(v.object({ busId: v.string(), keyId: v.string() })),
  /** A publisher is about to give it this owner. With `isRemoved`, it is a new agent that is not declared yet. */
  joining: v.nullish(v.string()),
  /** It has, or has had, agents below it. */
  isOwner: v.optional(v.boolean()),
  /** By this a command that is repeated after a crash knows its own edit. */
  lastEdit: v.nullish(EDIT),
  /** The set that it was applied in, and the spec as that left it. */
  set: v.nullish(v.object({ name: v.string(), sha256: v.string() })),
});
export type AgentRecord = v.InferOutput<typeof RECORD>;

const RECORD_FORMAT = new StoredFormat(1, RECORD);
const ASSETS_FORMAT = new StoredFormat(1, v.object({ files: v.array(PACKED_FILE) }));

/** All that another agent's supervisor can read of a variable. It stands in the place of the record, which is sealed. */
const ADDRESS = v.object({
  host: v.string(),
  identity: v.string(),
  standing: v.picklist(['declared', 'retired', 'unpublished']),
  /** What to seal its mail to. Null for a variable that no writer has sealed yet. */
  lock: v.nullable(v.object({ keyId: v.string(), publicKey: v.string() })),
});
export type Address = v.InferOutput<typeof ADDRESS>;

const ADDRESS_FORMAT = new StoredFormat(2, ADDRESS);
const ITEMS = v.record(v.string(), v.string());

export interface Content {
  spec: string;
  assets: PackedFile[];
}

/** One version of an agent's variable. Plain JSON, so that a call can bring it to the node. */
export const VERSION = v.object({
  spec: v.string(),
  assets: v.array(PACKED_FILE),
  record: RECORD,
  /** It grows with each write, but goes back when the servers are restored. */
  index: v.number(),
  /** Of the write. It tells two versions apart that had one index before and after a restore. */
  time: v.number(),
});
export type Version = v.InferOutput<typeof VERSION>;

export function isSameVersion(
  a: Pick<Version, 'index' | 'time'>,
  b: Pick<Version, 'index' | 'time'>,
): boolean {
  return a.index === b.index && a.time === b.time;
}

export function versionOf({ record, spec, assets, index, time }: Version): Version {
  return { record, spec, assets, index, time };
}

export interface Entry extends Version {
  busId: string;
  path: string;
  /** Tells this agent from an earlier one of its name. */
  createIndex: number;
  sha256: string;
  /** Null if the spec was broken by hand. */
  agent: Agent | null;
  issues: SpecIssue[];
  /** The record's node or, before a writer has put it there, the one that has claimed it. */
  node: NodeName | null;
  /** Null until a writer has sealed the variable. */
  key: AgentKey | null;
}

export function isTiedTo(tie: NonNullable<AgentRecord['owner']>, owner: Entry | undefined): boolean {
  return owner?.key?.id === tie.keyId;
}

function plainItems({ spec, assets }: Content, record?: AgentRecord): Variable['Items'] {
  return {
    spec,
    ...(assets.length > 0 && { assets: ASSETS_FORMAT.encode({ files: assets }) }),
    ...(record && {
      record: RECORD_FORMAT.encode({ ...record, writtenBy: BUILD.version, protocol: BUILD.clusterProtocol }),
    }),
  };
}

export function lockOf({ id, secret }: AgentKey): NonNullable<Address['lock']> {
  return { keyId: id, publicKey: publicKeyOf(secret) };
}

function standingOf({ isRemoved }: AgentRecord, agent: Agent | null): Address['standing'] {
  return isRemoved ? 'unpublished' : agent?.desiredState === 'retired' ? 'retired' : 'declared';
}

export async function toItems(
  content: Content,
  record: AgentRecord,
  key: AgentKey,
): Promise<Variable['Items']> {
  const { host, identity } = record;
  const lock = lockOf(key);
  const standing = standingOf(record, (await declarationIn({ spec: content.spec, record })).agent);
  return {
    record: ADDRESS_FORMAT.encode({ host, identity, standing, lock }),
    sealed: seal(lock.publicKey, JSON.stringify(plainItems(content, record))),
  };
}

export function refuseLargeContent(content: Content, label: string): void {
  const items = plainItems(content);
  const sizes = [
    {
      bytes: Buffer.byteLength(Object.entries(items).flat().join('')),
      most: MAX_VARIABLE_BYTES - KEPT_FREE_BYTES,
    },
    {
      bytes: seal(publicKeyOf(randomKey()), JSON.stringify(items)).length,
      most: MAX_VARIABLE_BYTES - KEPT_FREE_SEALED_BYTES,
    },
  ];
  const excess = sizes.find(({ bytes, most }) => bytes > most);
  if (!excess) return;
  const { bytes, most } = excess;
  const subject = content.assets.length > 0 ? `${label} and its assets, encoded, take` : `${label} takes`;
  throw new TenureError(
    'too-large',
    `${subject} ${bytes} bytes, but an agent's Nomad variable has room for ${most}. Put large files in the workspace's repository. Nothing was published.`,
  );
}

function damaged(path: string, cause = 'is damaged'): TenureError {
  return new TenureError(
    'io',
    `The Nomad variable ${path} ${cause}, so its agent's state is unknown. Restore it, or purge it and publish again.`,
  );
}

export async function toAddress(nomad: Nomad, variable: Variable): Promise<Address> {
  const { Path: path, Items: items } = variable;
  if (items.sealed === undefined) {
    const { record, agent } = await toEntry(nomad, variable);
    return { host: record.host, identity: record.identity, standing: standingOf(record, agent), lock: null };
  }
  const address = ADDRESS_FORMAT.decode(items.record ?? '', path);
  if (address === 'damaged') throw damaged(path);
  return address;
}

async function openItems(
  nomad: Nomad,
  variable: Variable,
): Promise<{ items: Variable['Items']; key: AgentKey | null }> {
  const { sealed } = variable.Items;
  if (sealed === undefined) return { items: variable.Items, key: null };
  const opened = await openSealed(nomad, (await toAddress(nomad, variable)).lock?.keyId ?? '', sealed);
  const items = opened && asShape(ITEMS, parseJsonObject(opened.text));
  if (!opened || !items) throw damaged(variable.Path, `is damaged, or ${KEY_PATH} does not open it`);
  return { items, key: opened.key };
}

export async function toEntry(nomad: Nomad, variable: Variable): Promise<Entry> {
  const { Path: path } = variable;
  const { items, key } = await openItems(nomad, variable);
  const record = RECORD_FORMAT.decode(items.record ?? '', path);
  const assets = items.assets === undefined ? { files: [] } : ASSETS_FORMAT.decode(items.assets, path);
  const { spec } = items;
  if (record === 'damaged' || assets === 'damaged' || spec === undefined) throw damaged(path);
  const busId = `${record.host}.${record.identity}`;
  if (agentPath(busId) !== path) throw damaged(path);
  return {
    record,
    spec,
    assets: assets.files,
    index: variable.ModifyIndex,
    time: variable.ModifyTime,
    createIndex: variable.CreateIndex,
    busId,
    path,
    sha256: sha256(spec),
    ...(await declarationIn({ spec, record })),
    node: record.node,
    key,
  };
}

export async function declarationIn({
  spec,
  record: { host, identity },
}: Pick<Version, 'spec' | 'record'>): Promise<Pick<Entry, 'agent' | 'issues'>> {
  const busId = `${host}.${identity}`;
  const relativePath = canonicalSpecPath('', host, identity);
  const resolved = resolveSpec(
    await parseBytes(Buffer.from(spec)),
    { relativePath, askingHost: host },
    ADAPTER_NAMES,
  );
  const agent = resolved.nodes.length === 1 ? resolved.nodes[0]?.agent : null;
  return {
    agent: agent?.busId === busId && agent.host === host ? agent : null,
    issues: issuesOfSpec(agentPath(busId), resolved, busId),
  };
}

export function whyBroken({ path, busId, issues }: Entry): string {
  return (
    issues.find(({ severity }) => severity === 'error')?.message ?? `${path} must declare ${busId} alone.`
  );
}

export function requireValid(entry: Entry): Agent {
  if (entry.agent) return entry.agent;
  throw new TenureError('invalid-spec', `${entry.busId} is broken: ${whyBroken(entry)}`, {
    issues: entry.issues,
  });
}
