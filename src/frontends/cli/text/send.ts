import { TenureError } from '../../../base/errors.js';
import { readUpTo } from '../../../base/files.js';
import { plural } from '../../../base/text.js';
import { toggle } from '../../../operations/table/fields.js';
import operation from '../../../operations/terminal/send.js';
import { MOST_QUEUED_BYTES } from '../../../runtime/pty/input-queue.js';
import { defineCommand } from '../command.js';
import { say, warn } from '../output.js';

export default defineCommand(operation, {
  flags: { stdin: toggle('Read the text from standard input') },

  async prepare({ stdin, text }) {
    if (stdin && text !== undefined) throw new TenureError('usage', 'Give TEXT or --stdin, not both.');
    return stdin ? { text: await readUpTo(MOST_QUEUED_BYTES, process.stdin) } : {};
  },

  print({ runtimeId, bytes, warning }) {
    say(`sent ${plural(bytes, 'byte')} to ${runtimeId}`);
    if (warning) warn(warning);
  },
});
