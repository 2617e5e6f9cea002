import { TenureError } from '../../base/errors.js';
import { checkFileName } from '../../catalog/mail/names.js';
import { defineOperation } from '../table/operation.js';
import { OWNED_FILE } from './fields.js';
import { type Link, noSuchLink, toLink } from './links.js';
import { openFolder } from './owner.js';

export interface LinkRead {
  status: 'ok';
  owner: string;
  resource: Link;
}

export default defineOperation({
  summary: 'Print a link',
  effect: 'reads',
  onCluster: 'local-only',
  input: OWNED_FILE,

  async run(input, context): Promise<LinkRead> {
    checkFileName(input.filename);
    const { owner, folder: links } = await openFolder(input, context, 'links');
    const read = links.read(input.filename);
    if (!read) throw noSuchLink(owner, input.filename);
    if (read.bytes === null) throw new TenureError('io', `${read.problem}.`);
    return { status: 'ok', owner, resource: toLink(input.filename, read) };
  },
});
