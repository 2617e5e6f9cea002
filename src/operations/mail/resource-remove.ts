import { checkFileName } from '../../catalog/mail/names.js';
import { defineOperation } from '../table/operation.js';
import { OWNED_FILE } from './fields.js';
import { noSuchLink } from './links.js';
import { openFolder } from './owner.js';

export interface LinkRemoved {
  status: 'removed';
  owner: string;
  filename: string;
}

export default defineOperation({
  summary: 'Delete a link',
  effect: 'writes',
  onCluster: 'local-only',
  input: OWNED_FILE,

  async run(input, context): Promise<LinkRemoved> {
    const { filename } = input;
    checkFileName(filename);
    const { owner, folder: links } = await openFolder(input, context, 'links');
    if (!links.remove(filename)) throw noSuchLink(owner, filename);
    return { status: 'removed', owner, filename };
  },
});
