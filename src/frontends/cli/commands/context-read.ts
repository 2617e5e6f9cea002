import { readContext } from '../../../operations/mail/context.js';
import { defineCommand } from '../command.js';
import { AS_FLAG } from '../flags.js';
import { ownerOptions } from '../mail-flags.js';
import { warn } from '../output.js';
import { printContent } from '../print-mail.js';

export default defineCommand({
  summary: 'Print what an agent has written down of its state',
  operands: ['[id]'],
  flags: {
    ...AS_FLAG,
    'fresh-within': { value: 'SECONDS', describe: 'Only if it is younger than this' },
    decisions: { describe: 'Print its decisions instead' },
    full: { describe: 'Print both' },
  },

  run(args) {
    args.oneOf('fresh-within', 'full');
    args.oneOf('fresh-within', 'decisions');
    const seconds = args.count('fresh-within');
    const part = args.has('full') ? 'full' : args.has('decisions') ? 'decisions' : 'now';
    return readContext({ ...ownerOptions(args), part, freshWithinMs: seconds && seconds * 1000 });
  },

  print({ text, warnings }) {
    printContent(text);
    warnings.forEach(warn);
  },
});
