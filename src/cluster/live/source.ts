import type { Context } from '../../operations/table/operation.js';
import type { OpenSource } from '../../operations/watch/source.js';
import { connect } from '../commands/connect.js';
import { ClusterFleet } from './fleet.js';

/** What `top` shows of a cluster. */
export function fleetSource({ environment, signal }: Context): OpenSource {
  const over = new AbortController();
  signal.addEventListener('abort', () => over.abort());
  const nomad = connect({ environment, signal: over.signal });
  return (onChange) => new ClusterFleet(nomad, over, onChange);
}
