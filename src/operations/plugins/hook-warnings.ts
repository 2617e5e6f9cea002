import { messageOf, TenureError } from '../../base/errors.js';
import { addTo } from '../../base/groups.js';
import { listSome } from '../../base/text.js';
import type { Declarations } from '../../catalog/declarations.js';
import { intactFootprint } from '../../catalog/footprint.js';
import { listHosts, type Site } from '../../catalog/paths.js';
import { discover } from '../../runtime/observe/discover.js';
import { readRecords } from '../../runtime/record-store.js';
import type { Agent } from '../../spec/types.js';
import { fixForHook } from '../../supervisor/launch/hook-gate.js';
import { renderSubject } from '../../supervisor/launch/rendering.js';
import { declarersOf } from '../../supervisor/plugins/declarers.js';
import { currentLink, generationPath } from '../../supervisor/plugins/layout.js';
import { checkGeneration } from '../../supervisor/plugins/probe.js';
import { findHooks, type Hook, hookProblem } from '../../supervisor/render/hooks.js';
import { isInside } from '../../supervisor/render/paths.js';

export type NamedHook = Pick<Hook, 'path' | 'mustRun'>;

/** What an agent's files named at its last render, whatever its spec says now. */
export function renderedHooks(site: Site, busId: string): NamedHook[] | undefined {
  return intactFootprint(site, busId)?.hooks;
}

/** The fix for the first hook of a spec that cannot run, as far as this process can tell. */
export function fixForSpec(site: Site, agent: Agent, specPath: string): string | undefined {
  const hook = findHooks(renderSubject(site, agent, specPath)).find(hookProblem);
  return hook && fixForHook(site, hook);
}

/** The hooks that running agents reach through a plugin's `current` link. */
function liveHooks({ site, all }: Declarations, name: string): { busId: string; hook: NamedHook }[] {
  const link = currentLink(site.catalog, name);
  // Only a render brings the footprint up to date.
  const renderless = new Set(all.filter(({ agent }) => agent?.render.length === 0).map(({ busId }) => busId));
  return listHosts(site.catalog).flatMap((host) =>
    readRecords({ ...site, host }).records.flatMap(({ claim, exited }) =>
      claim && !exited && !renderless.has(claim.agent) && claim.plugins.some(([leased]) => leased === name)
        ? (renderedHooks({ ...site, host }, claim.agent) ?? [])
            .filter(({ path }) => isInside(link, path))
            .map((hook) => ({ busId: claim.agent, hook }))
        : [],
    ),
  );
}

function nameSome(users: { busId: string }[]): string {
  return listSome([...new Set(users.map(({ busId }) => busId))]);
}

/** One for each hook that agents name and the plugin's current generation lacks. */
export function hookWarnings(site: Site, name: string): Promise<string[]> {
  // The generation is current by now, so a failure here must not read as a failed install.
  return findBrokenHooks(site, name).catch((error: unknown) => [
    `the agents' hooks could not be checked: ${messageOf(error)}`,
  ]);
}

async function findBrokenHooks(site: Site, name: string): Promise<string[]> {
  const link = currentLink(site.catalog, name);
  const broken = new Map<string, { busId: string; hook: NamedHook }[]>();
  const check = (busId: string, hooks: NamedHook[] = []): void => {
    for (const hook of hooks) {
      const problem = isInside(link, hook.path) && hookProblem(hook);
      if (problem) addTo(broken, `${hook.path} ${problem}`, { busId, hook });
    }
  };
  const declarations = await discover(site);
  for (const { busId, hook } of liveHooks(declarations, name)) check(busId, [hook]);
  for (const { agent, file } of declarersOf(declarations, name))
    if (agent?.desiredState === 'running')
      check(agent.busId, findHooks(renderSubject(site, agent, file.path)));

  return [...broken].map(([cause, users]) => {
    const fix = users[0] && fixForHook(site, users[0].hook);
    return (
      `${cause}, but a hook of ${nameSome(users)} names it; that hook cannot run, ` +
      `and a spec that names it is not launched. Change the spec and restart the agent, or run: ${fix}`
    );
  });
}

/** Refuses a generation that would take a working hook from a running agent, which would go on unguarded. */
export async function refuseLostHooks(site: Site, name: string, generation: string): Promise<void> {
  const [link, folder] = [currentLink(site.catalog, name), generationPath(site.catalog, name, generation)];
  const working = liveHooks(await discover(site), name).filter(({ hook }) => !hookProblem(hook));
  if (working.length === 0) return;
  const lost = working.flatMap(({ busId, hook }) => {
    const script = hook.path.slice(link.length + 1);
    const problem = hookProblem({ ...hook, path: `${folder}/${script}` });
    return problem ? { busId, cause: `${script} ${problem}` } : [];
  });
  // A script that lacks its packages cannot run either.
  const cause = lost[0]?.cause ?? checkGeneration(site, name, generation, 'quick')?.message;
  if (cause === undefined) return;
  throw new TenureError(
    'in-use',
    `Nothing was changed, since this version would take a hook from ${nameSome(lost.length > 0 ? lost : working)}: ${cause}. Suspend the agent first, or add --force.`,
  );
}
