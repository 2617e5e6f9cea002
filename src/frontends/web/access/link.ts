import { TenureError } from '../../../base/errors.js';
import { findServer } from '../../../catalog/servers.js';
import { commandFor } from '../../../catalog/site.js';
import { toggle } from '../../../operations/table/fields.js';
import { defineOperation } from '../../../operations/table/operation.js';
import { makeLink, type SignInLink } from './codes.js';
import { placeOf, refuseAgent } from './place.js';

export interface NewLink extends SignInLink {
  status: 'ok';
}

export default defineOperation({
  summary: 'Print a link and a QR code that sign one more browser in',
  effect: 'writes',
  onCluster: 'at-caller',
  input: { readOnly: toggle('That browser may only look') },

  run({ readOnly = false }, context): NewLink {
    refuseAgent(context);
    const { servers, codes } = placeOf(context);
    const server = findServer(servers);
    if (server)
      return { status: 'ok', ...makeLink(codes, { ...server, isReadOnly: readOnly || server.isReadOnly }) };
    const command = context.isCluster ? 'tenure --cluster serve' : commandFor(context.site, 'serve');
    throw new TenureError('not-running', `No server runs for these agents. To run one: ${command}`);
  },
});
