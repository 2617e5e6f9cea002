import { TenureError } from '../../base/errors.js';
import { discover } from '../../runtime/observe/discover.js';
import type { Site } from '../../catalog/paths.js';
import { currentLink, generationPath } from '../../supervisor/plugins/layout.js';
import { checkGeneration } from '../../supervisor/plugins/probe.js';
import { hookProblem } from '../../supervisor/render/hooks.js';
import { liveHooks, nameSome } from './hook-warnings.js';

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
