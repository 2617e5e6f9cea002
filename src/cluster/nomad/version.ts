import { TenureError } from '../../base/errors.js';
import { remembered } from '../../base/memory.js';
import type { Nomad } from './http.js';
import { listNodes, type Node } from './scheduler.js';

/** In an older one, the end of a call can crash the executor that runs the supervisor. */
export const OLDEST_NOMAD = '1.10.4';

const fitNodes = new WeakMap<Nomad, Set<string>>();

function isTooOld({ Version: version }: Node): boolean {
  return version.localeCompare(OLDEST_NOMAD, 'en', { numeric: true }) < 0;
}

function refusal(nodes: Node[]): TenureError {
  const found = nodes.map(({ Name, Version }) => `the node ${Name} has Nomad ${Version}`).join(', ');
  return new TenureError(
    'node-unfit',
    `${found}, and tenure needs ${OLDEST_NOMAD} or later; upgrade Nomad there`,
  );
}

/** Before a call. It asks once for each node that is fit. */
export async function refuseOldNode(nomad: Nomad, nodeId: string): Promise<void> {
  const fit = remembered(fitNodes, nomad, () => new Set<string>());
  if (fit.has(nodeId)) return;
  const old = (await listNodes(nomad, nodeId)).filter(isTooOld);
  if (old.length > 0) throw refusal(old);
  fit.add(nodeId);
}

/** Before a spec is stored. An old node among newer ones is passed over by the job's constraint. */
export async function refuseOldCluster(nomad: Nomad): Promise<void> {
  const ready = (await listNodes(nomad)).filter(({ Status }) => Status === 'ready');
  if (ready.length > 0 && ready.every(isTooOld))
    throw new TenureError('node-unfit', `Nothing was published: ${refusal(ready).message}.`);
}
