import { readRecords } from '../../runtime/record-store.js';
import type { Task } from '../../spec/types.js';
import type { GateContext } from '../launch/context.js';
import { renderSubject } from '../launch/rendering.js';
import { realPlace } from '../worktree/repository.js';
import { isSetUp } from './notes.js';

/** The workspaces whose setup this process has ordered, and which has no record yet. */
const ordered = new Set<string>();

function workspaceIn({ site, specStatus: { agent, path } }: GateContext): string {
  return realPlace(renderSubject(site, agent, path).workspace);
}

/** The agent's setup, unless it has run to its end in this workspace. */
export function dueSetup(context: GateContext): Task | undefined {
  const { setup } = context.specStatus.agent;
  return setup && !isSetUp(context.site, workspaceIn(context), setup) ? setup : undefined;
}

/** Agents may share a workspace, where two setups at once would spoil each other. False if `launch` was not called. */
export async function launchAlone(context: GateContext, launch: () => Promise<void>): Promise<boolean> {
  const { site, declarations } = context;
  const workspace = workspaceIn(context);
  const setups = declarations.all.flatMap(({ agent }) => agent?.setup?.runtimeId ?? []);
  const isTaken = readRecords(site, setups).records.some(
    ({ claim }) => claim && realPlace(claim.cwd) === workspace,
  );
  // After the records, since a setup is noted before its record goes.
  if (isTaken || ordered.has(workspace) || !dueSetup(context)) return false;
  ordered.add(workspace);
  await launch().finally(() => ordered.delete(workspace));
  return true;
}
