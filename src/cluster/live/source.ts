import type { Context } from '../../operations/table/operation.js';
import type { OpenSource } from '../../operations/watch/source.js';
import { connect } from '../commands/connect.js';
import { ClusterFleet } from './fleet.js';

/** What `top` shows of a cluster. */
export function fleetSource({ environment }: Context): OpenSource {
  const over = new AbortController();
  const nomad = connect({ environment, signal: over.signal });
  // No agent's host is the fleet's own, so each is shown by its bus id.
  const site = { catalog: '', host: '', cluster: environment };
  return (onChange) => new ClusterFleet(nomad, over, site, onChange);
}
