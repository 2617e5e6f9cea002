import { loadBundle } from '../../base/build-info.js';
import { TenureError } from '../../base/errors.js';
import { refuseRootInUsersCatalog } from '../../catalog/owner.js';
import { ensureHostFolder } from '../../catalog/paths.js';
import { createSite, openSite } from '../../catalog/site.js';
import { SERVE_FIELDS } from '../../operations/service/serve-fields.js';
import { listAgents } from '../../operations/table.js';
import { listener, toggle } from '../../operations/table/fields.js';
import { type Context, defineOperation } from '../../operations/table/operation.js';
import { placeOf, refuseAgent } from './access/place.js';
import { loadOffers } from './offers.js';
import type * as Web from './server/serve.js';

/** Fails now, and not at the first request, if there is nothing that could be served. */
async function open(context: Context, isReadOnly: boolean): Promise<Context> {
  if (context.isCluster) {
    const listed = await listAgents({ cluster: context.environment, signal: context.signal });
    if (listed.status === 'error') throw new TenureError(listed.code, listed.message);
    return context;
  }
  const site = isReadOnly ? openSite(context.site) : createSite(context.site);
  refuseRootInUsersCatalog(site.catalog);
  ensureHostFolder(site);
  return { ...context, site };
}

export default defineOperation({
  summary: 'Serve a page for a browser or a phone, and an HTTP API',
  effect: 'writes',
  onCluster: 'at-caller',
  input: { ...SERVE_FIELDS, noLink: toggle('Print no link to sign in with, as where the output is logged') },
  events: { onListening: listener<[listening: Web.Listening]>('Told once requests are taken') },

  async run(input, given): Promise<Web.ServeResult> {
    refuseAgent(given);
    const context = await open(given, input.readOnly ?? false);
    // Made here, since the server's bundle has no table.
    const served = { context, offers: await loadOffers(context.isCluster), place: placeOf(context) };
    return loadBundle<typeof Web>('web').serve(input, served, given.events.onListening);
  },
});
