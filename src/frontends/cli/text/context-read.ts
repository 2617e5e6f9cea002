import operation from '../../../operations/mail/context-read.js';
import { toggle } from '../../../operations/table/fields.js';
import { defineCommand } from '../command.js';
import { warn } from '../output.js';
import { printContent } from '../print-mail.js';

export default defineCommand(operation, {
  flags: { decisions: toggle('Print its decisions instead'), full: toggle('Print both') },

  prepare({ decisions, full }) {
    return { part: full ? 'full' : decisions ? 'decisions' : 'now' } as const;
  },

  print({ text, warnings }) {
    printContent(text);
    warnings.forEach(warn);
  },
});
