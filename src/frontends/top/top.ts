// The entry of a bundle that only `tenure top` loads. Elsewhere, reach it through load.ts.
import { TenureError } from '../../base/errors.js';
import { asResult, type Failure } from '../../base/result.js';
import type { Site } from '../../catalog/paths.js';
import { openSite, type SiteOptions } from '../../catalog/site.js';
import { Dashboard, type UserStreams } from './dashboard.js';
import { Fleet } from '../../operations/watch/fleet.js';
import type { OpenSource } from '../../operations/watch/source.js';

export interface TopOptions extends SiteOptions, UserStreams {
  /** Quits. */
  signal: AbortSignal;
}

export interface TopClosed {
  schema: 'tenure.top.v1';
  status: 'closed';
  /** Actions that were still under way, in words. They go on. */
  unfinished: string[];
}

export type TopResult = TopClosed | Failure<'tenure.top.v1'>;

/** Shows every agent, live, until the user quits. `openSource` stands in for the catalog. */
export function top(options: TopOptions, openSource?: OpenSource): Promise<TopResult> {
  return asResult('tenure.top.v1', async () => {
    const { input, output, signal } = options;
    const source = openSource ?? catalogSource(openSite(options));
    if (!input.isTTY || !output.isTTY || process.env.TERM === 'dumb')
      throw new TenureError('usage', 'top needs a terminal. From a script, use ls and events.');
    const dashboard = new Dashboard(source, { input, output });
    signal.addEventListener('abort', () => dashboard.quit());
    return { status: 'closed', unfinished: await dashboard.run() };
  });
}

function catalogSource(site: Site): OpenSource {
  return (onChange) => new Fleet(site, onChange);
}
