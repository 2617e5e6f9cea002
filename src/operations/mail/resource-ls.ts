import { defineOperation } from '../table/operation.js';
import { OWNER } from './fields.js';
import { type Link, toLink } from './links.js';
import { openFolder } from './owner.js';

export interface LinkList {
  status: 'ok';
  owner: string;
  resources: Link[];
}

export default defineOperation({
  summary: "List an agent's links",
  effect: 'reads',
  onCluster: 'local-only',
  input: OWNER,

  async run(input, context): Promise<LinkList> {
    const { owner, folder: links } = await openFolder(input, context, 'links');
    const resources = links.names().flatMap((name) => {
      const read = links.read(name);
      return read ? toLink(name, read) : [];
    });
    return { status: 'ok', owner, resources };
  },
});
