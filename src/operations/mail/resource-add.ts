import { ACTING } from './fields.js';
import { addResource } from './links.js';
import { list, operand, required, text } from '../table/fields.js';
import { flat } from '../table/flat.js';
import { defineOperation } from '../table/operation.js';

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
  run: (input, context) => addResource(flat(input, context)),
});
