import { TenureError } from '../../base/errors.js';
import { listFolder } from '../../base/files.js';
import { listHosts, type Site } from '../../catalog/paths.js';
import type { Result } from '../../operations/table/operation.js';
import type { Context } from './context.js';
import { type Heard, performHere, type Request } from './perform.js';
import { catalogsFolder, siteOf } from './self.js';

/** Runs a request on the catalog that an unpublished agent has left. `nodeId` is that of the node which had it. */
export function performLeft(
  { request, nodeId }: { request: Request; nodeId: string | undefined },
  context: Context<Heard, string>,
): Promise<Result> {
  const { self } = context;
  // A client that is set up again keeps its name and its home, and gets a new id.
  for (const id of nodeId === undefined ? listFolder(catalogsFolder()) : [nodeId]) {
    const siteFor = (host: string): Site =>
      siteOf({ ...self, node: { ...self.node, id } }, { ...self, host });
    // The variable that named the host is gone.
    const host = listHosts(siteFor('').catalog).find((name) => self.busId.startsWith(`${name}.`));
    if (host !== undefined) return performHere(request, { ...context, site: siteFor(host) });
  }
  const missing = `The catalog of ${self.busId} is not in ${catalogsFolder()} on ${self.node.name}`;
  if (nodeId === self.node.id) throw new TenureError('not-found', `${missing} any more.`);
  throw new TenureError('runtime-unknown', `${missing}. Another machine may have had that name.`);
}
