import { ACTING, DRAFT } from './fields.js';
import { sendMessage } from './send.js';
import { list, operand, required, text } from '../table/fields.js';
import { flat } from '../table/flat.js';
import { defineOperation } from '../table/operation.js';

export default defineOperation({
  summary: "Put a message in an agent's inbox, and optionally wait for the reply",
  effect: 'writes',
  onCluster: 'coordinated',
  input: {
    to: required(operand('<id>', 'The agent that gets it')),
    ...ACTING,
    ...DRAFT,
    inReplyTo: text('NAME', 'The message that this one answers'),
    tags: list(text('A,B', 'Its tags')),
  },
  run: (input, context) => sendMessage(flat(input, context)),
});
