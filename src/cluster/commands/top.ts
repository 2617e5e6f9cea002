import { asResult } from '../../base/result.js';
import { loadDashboard } from '../../dashboard/load.js';
import type { TopOptions, TopResult } from '../../dashboard/top.js';
import { ClusterFleet } from '../live/fleet.js';
import { connect, variablesOf } from './connect.js';

export function top(options: TopOptions): Promise<TopResult> {
  return asResult('tenure.top.v1', () => {
    const over = new AbortController();
    const nomad = connect(options, over.signal);
    // No agent's host is the fleet's own, so each is shown by its bus id.
    const site = { catalog: '', host: '', cluster: variablesOf(options) };
    return loadDashboard().top(options, (onChange) => new ClusterFleet(nomad, over, site, onChange));
  });
}
