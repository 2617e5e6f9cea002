import { relative } from 'node:path';
import { ADAPTER_NAMES } from '../../adapters/names.js';
import { TenureError } from '../../base/errors.js';
import type { Declarations } from '../../catalog/declarations.js';
import { intactFootprint, type RenderedFile } from '../../catalog/footprint.js';
import { parseBytes } from '../../catalog/parse-cache.js';
import { checkName, matchAgent } from '../../catalog/names.js';
import { identityOf, type Site } from '../../catalog/paths.js';
import { commandFor, openSite } from '../../catalog/site.js';
import { listWorktreeOwners, readLeft, readWorktree, type WorktreeRecord } from '../../catalog/worktrees.js';
import { discover, SpecReader } from '../../runtime/observe/discover.js';
import { lookUpAgent, requireAgent } from '../../runtime/observe/lookup.js';
import { resolveSpec } from '../../spec/resolve.js';
import type { Agent } from '../../spec/types.js';
import { hasGitFile } from '../gc/git/state.js';

/** An agent whose work is asked about. Its spec may be gone, since a worktree outlives that. */
export interface Worker {
  site: Site;
  busId: string;
  declarations: Declarations;
}

export async function findWorker(asked: Site, name: string): Promise<Worker> {
  checkName(name);
  const site = openSite(asked);
  const declarations = await discover(site);
  const owners = listWorktreeOwners(site).map((busId) => ({
    busId,
    host: site.host,
    identity: identityOf(site, busId),
  }));
  const { busId, host } =
    lookUpAgent(declarations, name) ?? matchAgent(name, owners) ?? requireAgent(declarations, name);
  if (host === site.host) return { site, busId, declarations };
  throw new TenureError(
    'wrong-host',
    `${busId} belongs to ${host}, not ${site.host}. If this machine owns it, add: --host ${host}`,
  );
}

export function requireWorktree({ site, busId, declarations }: Worker): WorktreeRecord {
  const record = readWorktree(site, busId);
  if (record?.removing)
    throw new TenureError(
      'not-found',
      `The worktree of ${busId} is being removed. To finish that: ${commandFor(site, 'rm', busId)}`,
    );
  if (record?.made && hasGitFile(record.path)) return record;
  const spec = declarations.specStatusOf(busId, site.host);
  const isDeclared = spec.kind === 'valid' && spec.agent.workspace?.worktree;
  throw new TenureError(
    'not-found',
    record?.made
      ? `${record.path}, the worktree of ${busId}, is gone.${isDeclared ? ` To make it again: ${commandFor(site, 'restart', busId)}` : ''}`
      : isDeclared
        ? `The worktree of ${busId} is made at its first launch, which has not come yet.`
        : `${busId} has no worktree of its own. To give it one, add worktree-of="repository" to the workspace in its spec.`,
  );
}

/** Its spec, or the one that was kept when it was unpublished. Throws if that cannot be told. */
export async function specOf({
  site,
  busId,
  declarations,
}: Worker): Promise<{ agent: Agent; path: string } | undefined> {
  const spec = declarations.specStatusOf(busId, site.host);
  if (spec.kind === 'valid') return spec;
  if (spec.kind !== 'missing') throw new TenureError('invalid-spec', spec.message);
  const kept = readLeft(site, busId)?.spec;
  if (!kept) return undefined;
  const place = { relativePath: relative(site.catalog, kept.path), askingHost: site.host };
  const agent = resolveSpec(
    await parseBytes(Buffer.from(kept.text)),
    place,
    ADAPTER_NAMES,
    await new SpecReader(site).readProfiles(),
  ).nodes[0]?.agent;
  if (agent) return { agent, path: kept.path };
  throw new TenureError('invalid-spec', `The last spec of ${busId} cannot be read any more.`);
}

export function renderedFor(site: Site, busId: string): RenderedFile[] {
  return intactFootprint(site, busId)?.rendered ?? [];
}
