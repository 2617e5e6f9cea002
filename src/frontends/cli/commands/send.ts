import { buffer as readAll } from 'node:stream/consumers';
import { TenureError } from '../../../base/errors.js';
import { plural } from '../../../base/text.js';
import { clusterOf } from '../../../cluster/load.js';
import { send } from '../../../operations/terminal/send.js';
import { defineCommand } from '../command.js';
import { say, warn } from '../output.js';

export default defineCommand({
  summary: "Type text and keys into a task's terminal",
  operands: ['<task>', '[TEXT]'],
  flags: {
    key: { value: 'KEY', repeats: true, describe: 'Press this after the text: enter, ctrl-c, up, ...' },
    paste: { describe: 'Send the text as a paste' },
    stdin: { describe: 'Read the text from standard input' },
  },

  async run(args) {
    if (args.has('stdin') && args.operands.length > 1)
      throw new TenureError('usage', 'Give TEXT or --stdin, not both.');
    const text = args.has('stdin') ? await readAll(process.stdin) : args.operands[1];
    return (clusterOf(args.site)?.send ?? send)({
      ...args.site,
      task: args.subject,
      text,
      paste: args.has('paste'),
      keys: args.list('key'),
    });
  },

  print({ runtimeId, bytes, warning }) {
    say(`sent ${plural(bytes, 'byte')} to ${runtimeId}`);
    if (warning) warn(warning);
  },
});
