import { join } from 'node:path';
import { TenureError } from '../../../base/errors.js';
import { sha256 } from '../../../base/hash.js';
import { hostPath } from '../../../catalog/paths.js';
import { checkHost, stateHome } from '../../../catalog/site.js';
import type { Context } from '../../../operations/table/operation.js';
import { isInsideAgent } from '../../../operations/turns/answer.js';
import { realPlace } from '../../../supervisor/worktree/repository.js';

/** Where `serve` keeps what belongs to one catalog, or one cluster. */
export interface Place {
  /** Tells it from those of other catalogs. */
  name: string;
  tokens: string;
  codes: string;
  calls: string;
  servers: string;
}

export function placeOf({ site, isCluster, environment }: Context): Place {
  const { NOMAD_ADDR = '', NOMAD_REGION = '', NOMAD_NAMESPACE = '' } = environment;
  const catalog = isCluster ? undefined : realPlace(site.catalog);
  const name = sha256(catalog ?? [NOMAD_ADDR, NOMAD_REGION, NOMAD_NAMESPACE].join(' ')).slice(0, 16);
  // Not in the catalog, which may lie in a repository: a token must not come with a clone.
  const root = join(stateHome(environment), 'tenure/serve');
  const folder = join(root, name);
  return {
    name,
    // A cluster has several addresses, and a token must be found and revoked through any of them.
    tokens: join(catalog ? folder : join(root, 'clusters'), 'tokens'),
    codes: join(folder, 'codes'),
    calls: join(folder, 'calls'),
    // The supervisor looks here, and may have other variables.
    servers: catalog ? hostPath({ catalog, host: checkHost(site.host) }, 'servers') : join(folder, 'servers'),
  };
}

/** With a token, an agent could allow its own requests. */
export function refuseAgent(context: Context): void {
  if (isInsideAgent(context))
    throw new TenureError('denied', 'An agent cannot let anyone in to the page or the API; ask a person.');
}
