import * as v from 'valibot';
import { BUILD } from '../../base/build-info.js';
import { TenureError } from '../../base/errors.js';
import { sha256 } from '../../base/hash.js';
import { openChoice, StoredFormat } from '../../base/json.js';
import { issuesOfSpec, type SpecIssue } from '../../catalog/issue.js';
import { parseBytes } from '../../catalog/parse-cache.js';
import { canonicalSpecPath } from '../../catalog/paths.js';
import { resolveSpec } from '../../spec/resolve.js';
import type { Agent, DesiredState } from '../../spec/types.js';
import { MAX_VARIABLE_BYTES, type Variable } from '../nomad/variables.js';
import { PACKED_FILE, type PackedFile } from './files.js';
import { agentPath } from './names.js';

// For the record, which grows with a node and a move, and for the edit that retires the spec.
const KEPT_FREE_BYTES = 4096;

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
  /** The version of tenure. A node with another does not claim the agent. */
  writtenBy: v.string(),
  /** Where a move that has begun will take it. */
  next: v.nullish(BERTH),
  /** Where it was taken over from. Those jobs stay, so that a node that does come back hears of it. */
  abandoned: v.optional(v.array(BERTH)),
  /** Its unpublish has committed, and only the clean-up is left. */
  isRemoved: v.optional(v.boolean()),
  /** By this a command that is repeated after a crash knows its own edit. */
  lastEdit: v.nullish(
    v.object({
      beforeSha256: v.string(),
      afterSha256: v.string(),
      state: openChoice<DesiredState>(),
      reason: v.nullable(v.string()),
    }),
  ),
  /** The set that it was applied in, and the spec as that left it. */
  set: v.nullish(v.object({ name: v.string(), sha256: v.string() })),
});
export type AgentRecord = v.InferOutput<typeof RECORD>;

const RECORD_FORMAT = new StoredFormat(1, RECORD);
const ASSETS_FORMAT = new StoredFormat(1, v.object({ files: v.array(PACKED_FILE) }));

export interface Content {
  spec: string;
  assets: PackedFile[];
}

/** One version of an agent's variable. Plain JSON, so that a call can bring it to the node. */
export interface Version extends Content {
  record: AgentRecord;
  /** It grows with each write. */
  index: number;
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
}

export function toItems({ spec, assets }: Content, record?: AgentRecord): Variable['Items'] {
  return {
    spec,
    ...(assets.length > 0 && { assets: ASSETS_FORMAT.encode({ files: assets }) }),
    ...(record && { record: RECORD_FORMAT.encode({ ...record, writtenBy: BUILD.version }) }),
  };
}

export function refuseLargeContent(content: Content, label: string): void {
  const bytes = Buffer.byteLength(Object.entries(toItems(content)).flat().join(''));
  const most = MAX_VARIABLE_BYTES - KEPT_FREE_BYTES;
  if (bytes <= most) return;
  const subject = content.assets.length > 0 ? `${label} and its assets, encoded, take` : `${label} takes`;
  throw new TenureError(
    'too-large',
    `${subject} ${bytes} bytes, but an agent's Nomad variable has room for ${most}. Put large files in the workspace's repository. Nothing was published.`,
  );
}

export async function toEntry({ Path: path, Items: items, ...indexes }: Variable): Promise<Entry> {
  const record = RECORD_FORMAT.decode(items.record ?? '', path);
  const assets = items.assets === undefined ? { files: [] } : ASSETS_FORMAT.decode(items.assets, path);
  const { spec } = items;
  const damaged = (): TenureError =>
    new TenureError(
      'io',
      `The Nomad variable ${path} is damaged, so its agent's state is unknown. Restore it, or purge it and publish again.`,
    );
  if (record === 'damaged' || assets === 'damaged' || spec === undefined) throw damaged();
  const { host, identity } = record;
  const busId = `${host}.${identity}`;
  if (agentPath(busId) !== path) throw damaged();

  const relativePath = canonicalSpecPath('', host, identity);
  const resolved = resolveSpec(await parseBytes(Buffer.from(spec)), { relativePath, askingHost: host });
  const agent = resolved.nodes.length === 1 ? resolved.nodes[0]?.agent : null;
  return {
    record,
    spec,
    assets: assets.files,
    index: indexes.ModifyIndex,
    createIndex: indexes.CreateIndex,
    busId,
    path,
    sha256: sha256(spec),
    agent: agent?.busId === busId && agent.host === host ? agent : null,
    issues: issuesOfSpec(path, resolved, busId),
    node: record.node,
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
