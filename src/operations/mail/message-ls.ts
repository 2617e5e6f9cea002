import { OWNER } from './fields.js';
import { listMessages } from './read.js';
import { count, text, toggle } from '../table/fields.js';
import { flat } from '../table/flat.js';
import { defineOperation } from '../table/operation.js';

export default defineOperation({
  summary: 'List unread messages, oldest first',
  effect: 'reads',
  onCluster: 'coordinated',
  input: {
    ...OWNER,
    archive: toggle('List the handled ones'),
    from: text('NAME', 'Only from this sender, as it named itself'),
    sinceMs: count('Only those sent or come after this Unix time in milliseconds', { value: 'MS' }),
    includeBody: toggle('Give the bodies too'),
    orphan: toggle("List a guest's mailbox, even if an agent has that name"),
  },
  run: (input, context) => listMessages(flat(input, context)),
});
