import { appendDecision } from '../../../operations/mail/context.js';
import { defineCommand } from '../command.js';
import { AS_FLAG } from '../flags.js';
import { ownerOptions } from '../mail-flags.js';
import { say } from '../output.js';

export default defineCommand({
  summary: 'Record a decision and its reason',
  operands: ['[id]'],
  flags: {
    ...AS_FLAG,
    decision: { value: 'TEXT', required: true, describe: 'What was decided, in one line' },
    why: { value: 'TEXT', required: true, describe: 'Why, in one line' },
  },

  run: (args) =>
    appendDecision({ ...ownerOptions(args), decision: args.text('decision'), why: args.text('why') }),

  print: ({ filename }) => say(filename),
});
