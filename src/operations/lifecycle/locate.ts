import type { Declarations } from '../../catalog/declarations.js';
import { checkName } from '../../catalog/names.js';
import type { Site } from '../../catalog/paths.js';
import { openSite } from '../../catalog/site.js';
import { SpecReader } from '../../runtime/observe/discover.js';
import { requireAgent } from '../../runtime/observe/lookup.js';

export interface Located {
  busId: string;
  reader: SpecReader;
  declarations: Declarations;
}

/** Finds an agent, and reads the catalog as that agent's host sees it. */
export async function locateAgent(site: Site, name: string): Promise<Located> {
  checkName(name);
  return locateWith(new SpecReader(openSite(site)), name);
}

/** Each agent once. A wrong name fails the command before anything is changed. */
export async function locateAll(site: Site, names: readonly string[]): Promise<Located[]> {
  names.forEach(checkName);
  const asked = new SpecReader(openSite(site));
  const found = await Promise.all(names.map((name) => locateWith(asked, name)));
  return [...new Map(found.map((located) => [located.busId, located])).values()];
}

async function locateWith(asked: SpecReader, name: string): Promise<Located> {
  const declarations = await asked.read();
  const { busId, host } = requireAgent(declarations, name);
  const reader = asked.forHost(host);
  return { busId, reader, declarations: reader === asked ? declarations : await reader.read() };
}
