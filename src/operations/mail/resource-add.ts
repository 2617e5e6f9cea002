import { TenureError } from '../../base/errors.js';
import { checkLine, formatDocument, joinTags } from '../../catalog/mail/document.js';
import { list, operand, required, text } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';
import { ACTING } from './fields.js';
import { openFolder } from './owner.js';

export interface LinkAdded {
  status: 'added';
  owner: string;
  filename: string;
}

export default defineOperation({
  summary: "Keep a link, such as to a pull request, among your agent's files",
  effect: 'writes',
  onCluster: 'local-only',
  input: {
    url: required(operand('<URL>', 'The link')),
    ...ACTING,
    title: text('TEXT', 'One line'),
    tags: list(text('A,B', 'Its tags', { flag: 'tag' })),
    relation: text('TEXT', 'What it is to you'),
    body: text('TEXT', 'A note on it', { flag: null }),
  },

  async run(input, context): Promise<LinkAdded> {
    const { url, title, tags, relation, body = '' } = input;
    if (!/^[a-z\d+.-]+:/.test(checkLine('URL', url)))
      throw new TenureError('usage', `${JSON.stringify(url)} needs a scheme, such as https: or file:.`);
    const text = formatDocument({ url, title, tags: joinTags(tags), relation }, body);
    const { owner, folder: links } = await openFolder(input, context, 'links');
    return { status: 'added', owner, filename: links.add(text) };
  },
});
