import { TenureError } from '../../../base/errors.js';
import operation from '../../../operations/mail/context-read.js';
import { toggle } from '../../../operations/table/fields.js';
import { defineCommand } from '../command.js';
import { warn } from '../output.js';
import { printContent } from '../print-mail.js';

export default defineCommand(operation, {
  flags: { decisions: toggle('Print its decisions instead'), full: toggle('Print both') },

  prepare({ decisions, full, freshWithinMs }) {
    if (freshWithinMs !== undefined && (full || decisions))
      throw new TenureError(
        'usage',
        `--fresh-within and --${full ? 'full' : 'decisions'} cannot be used together.`,
      );
    return { part: full ? 'full' : decisions ? 'decisions' : 'now' } as const;
  },

  print({ text, warnings }) {
    printContent(text);
    warnings.forEach(warn);
  },
});
