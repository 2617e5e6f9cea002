import type { Declarations } from '../../catalog/declarations.js';
import { checkName } from '../../catalog/names.js';
import type { Site } from '../../catalog/paths.js';
import { openSite } from '../../catalog/site.js';
import { SpecReader } from '../../runtime/observe/discover.js';
import { requireAgent } from '../../runtime/observe/lookup.js';

/** Finds an agent, and reads the catalog as that agent's host sees it. */
export async function locateAgent(
  site: Site,
  name: string,
): Promise<{ busId: string; reader: SpecReader; declarations: Declarations }> {
  checkName(name);
  const asked = new SpecReader(openSite(site));
  const declarations = await asked.read();
  const { busId, host } = requireAgent(declarations, name);
  const reader = asked.forHost(host);
  return { busId, reader, declarations: reader === asked ? declarations : await reader.read() };
}
