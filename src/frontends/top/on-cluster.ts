import { asResult } from '../../base/result.js';
import { loadDashboard } from './load.js';
import type { TopOptions, TopResult } from './top.js';
import { ClusterFleet } from '../../cluster/live/fleet.js';
import { connect, variablesOf } from '../../cluster/commands/connect.js';

export function top(options: TopOptions): Promise<TopResult> {
  return asResult('tenure.top.v1', () => {
    const over = new AbortController();
    const nomad = connect(options, over.signal);
    // No agent's host is the fleet's own, so each is shown by its bus id.
    const site = { catalog: '', host: '', cluster: variablesOf(options) };
    return loadDashboard().top(options, (onChange) => new ClusterFleet(nomad, over, site, onChange));
  });
}
