// The entry of a bundle that only `tenure top` loads. Elsewhere, reach it through operation.ts.
import { loadBundle } from '../../base/build-info.js';
import { TenureError } from '../../base/errors.js';
import { asResult, type Failure } from '../../base/result.js';
import { openSite } from '../../catalog/site.js';
import type * as Cluster from '../../cluster/api.js';
import type { Context } from '../../operations/table/operation.js';
import { Fleet } from '../../operations/watch/fleet.js';
import type { OpenSource } from '../../operations/watch/source.js';
import { refuseInSandbox } from '../../runtime/observe/stamp.js';
import type { Actions } from './actions.js';
import type { UserStreams } from './commands.js';
import { Dashboard } from './dashboard.js';

export interface TopClosed {
  schema: 'tenure.top.v1';
  status: 'closed';
  /** Actions that were still under way, in words. They go on. */
  unfinished: string[];
}

export type TopResult = TopClosed | Failure<'tenure.top.v1'>;

/** Shows every agent, live, until the user quits or the signal aborts. */
export function top({ input, output }: UserStreams, actions: Actions, context: Context): Promise<TopResult> {
  return asResult('tenure.top.v1', async () => {
    const { isCluster, environment, signal } = context;
    const site = isCluster ? context.site : openSite(context.site);
    if (!isCluster) refuseInSandbox(site);
    if (!input.isTTY || !output.isTTY || environment.TERM === 'dumb')
      throw new TenureError('usage', 'top needs a terminal. From a script, use ls and events.');
    const cluster = isCluster ? loadBundle<typeof Cluster>('cluster') : undefined;
    const source: OpenSource = (onChange) =>
      cluster ? new cluster.ClusterFleet(context, onChange) : new Fleet(site, environment, onChange);
    // Only the cluster's bundle knows the codes of its own errors.
    return (cluster?.asResult ?? asResult)('tenure.top.v1', async () => {
      const dashboard = new Dashboard(source, actions, { input, output }, environment);
      if (signal.aborted) dashboard.quit();
      signal.addEventListener('abort', () => dashboard.quit());
      return { status: 'closed' as const, unfinished: await dashboard.run() };
    });
  });
}
