import fs from 'node:fs';
import { bestEffort, errnoOf, TenureError } from '../../base/errors.js';
import { remembered } from '../../base/memory.js';
import {
  type Footprint,
  identifyFolder,
  intactFootprint,
  listFootprints,
  type RenderedFile,
  updateFootprint,
  type Workspace,
} from '../../catalog/footprint.js';
import { canonicalSpecPath, type Site } from '../../catalog/paths.js';
import type { LaunchOrder } from '../../runtime/keeper/protocol.js';
import type { Agent } from '../../spec/types.js';
import type { Hook } from '../render/hooks.js';
import { isInside } from '../render/paths.js';
import type { RenderOutput, RenderSubject } from '../render/types.js';
import type { GateContext } from './context.js';
import { agentEnvironment, workspaceOf } from './environment.js';

interface Noted {
  workspace: string;
  /** The identity of the workspace at each task's last noted launch. */
  identities: Map<string, string | undefined>;
}

/** Saves a restart from reading the footprint. Any edit of the spec makes a new `Agent`, which has no entry yet. */
const notedByAgent = new WeakMap<Agent, Noted>();

/** Records whose log this launch writes, and which workspace it goes into. */
export function noteLaunch({ site, specStatus }: GateContext, { runtimeId, claim }: LaunchOrder): void {
  const { agent, path: specPath } = specStatus;
  const findWorkspace = (): string =>
    workspaceOf(agent, specPath, agent.workspace ? agentEnvironment(site, agent, specPath) : new Map());
  const { workspace, identities } = remembered(notedByAgent, agent, () => ({
    workspace: findWorkspace(),
    identities: new Map(),
  }));
  const goesThere = claim.cwd === workspace || isInside(workspace, claim.cwd);
  const identity = agent.workspace && goesThere ? identifyFolder(workspace) : undefined;
  if (identities.has(runtimeId) && identities.get(runtimeId) === identity) return;

  // Without a workspace it runs beside its spec, and only a seat is then its own.
  const isOwn =
    agent.workspace !== null || specPath === canonicalSpecPath(site.catalog, agent.host, agent.identity);
  if (noteWorkspace(site, agent.busId, runtimeId, goesThere && isOwn ? workspace : undefined))
    identities.set(runtimeId, identity);
}

/** False if the footprint could not be written. */
export function noteWorkspace(
  site: Site,
  busId: string,
  runtimeId: string,
  workspace: string | undefined,
): boolean {
  return updateFootprint(site, busId, (before) => ({
    ...before,
    workspaces: workspace === undefined ? before.workspaces : withWorkspace(before.workspaces, workspace),
    runtimeIds: [...new Set([...before.runtimeIds, runtimeId])],
    unpublished: null,
  }));
}

function withWorkspace(workspaces: Workspace[], folder: string): Workspace[] {
  const path = fs.realpathSync.native(folder);
  const identity = identifyFolder(path);
  const others = workspaces.filter((other) => other.path !== path);
  return identity === undefined ? workspaces : [...others, { path, identity }];
}

/** Records the files that hold nothing but what render wrote. */
export function noteRender(site: Site, agent: Agent, outputs: RenderOutput[]): void {
  updateFootprint(site, agent.busId, (before) => {
    const files = new Map<string, RenderedFile>(before.rendered.map((file) => [file.path, file]));
    for (const { path, sha256, previousSha256, whole } of outputs) {
      const ours = files.get(path)?.sha256s.filter((known) => known === previousSha256) ?? [];
      // A merge into bytes that someone else wrote leaves the file theirs.
      if (whole || previousSha256 === null || ours.length > 0)
        files.set(path, { path, sha256s: [...new Set([...ours, sha256])] });
      else files.delete(path);
    }
    return { ...before, rendered: [...files.values()], unpublished: null };
  });
}

/** Records what a render has left in the workspace. A crash before this makes its new entries count as the user's. */
export function noteRendered(
  site: Site,
  agent: Agent,
  ownEntries: Map<string, string[]>,
  hooks: Hook[],
): void {
  const jsonEntries = [...ownEntries].filter(([, ids]) => ids.length > 0);
  // A hook whose own shell expands a stored plugin's variable stays on its launch's generation.
  const lasting = hooks.filter(({ isDeferred, plugin }) => !isDeferred || plugin === null);
  updateFootprint(site, agent.busId, (before) => ({
    ...before,
    jsonEntries: jsonEntries.length > 0 ? jsonEntries : undefined,
    hooks: lasting.length > 0 ? lasting.map(({ path, mustRun }) => ({ path, mustRun })) : undefined,
  }));
}

/** By bus id and then by file, the ids of the JSON entries that unpublished agents have left. */
export type LeftEntries = Map<string, Map<string, string[]>>;

export function readLeftEntries(site: Site, isDeclared: (busId: string) => boolean): LeftEntries {
  const left: LeftEntries = new Map();
  // As for an agent's own footprint, what cannot be read counts as the user's.
  bestEffort(() => {
    for (const busId of listFootprints(site).filter((one) => !isDeclared(one))) {
      const footprint = intactFootprint(site, busId);
      if (footprint?.unpublished && footprint.jsonEntries) left.set(busId, new Map(footprint.jsonEntries));
    }
  });
  return left;
}

/** They pass once to whoever renders the file next. If the user then adds the same entry, it is the user's. */
export function forgetLeftEntries(site: Site, left: LeftEntries, outputs: RenderOutput[]): void {
  for (const [busId, files] of left)
    if (outputs.filter(({ path }) => files.delete(path)).length > 0)
      updateFootprint(site, busId, (before) => ({
        ...before,
        jsonEntries: before.jsonEntries?.filter(([path]) => files.has(path)),
      }));
}

/** Without a footprint that can be read, every entry counts as the user's, so that none is dropped unseen. */
export function readOwnContent(
  site: Site,
  agent: Agent,
  left: LeftEntries,
): Pick<RenderSubject, 'ownEntries' | 'ownHashes'> {
  let own: Footprint | undefined;
  try {
    if (agent.render.length > 0) own = intactFootprint(site, agent.busId);
  } catch (error) {
    if (errnoOf(error) === undefined && !(error instanceof TenureError)) throw error;
  }
  const ownEntries = new Map(own?.jsonEntries);
  for (const files of left.values())
    for (const [path, ids] of files)
      ownEntries.set(path, [...new Set([...(ownEntries.get(path) ?? []), ...ids])]);
  return { ownEntries, ownHashes: new Map(own?.rendered.map(({ path, sha256s }) => [path, sha256s])) };
}
