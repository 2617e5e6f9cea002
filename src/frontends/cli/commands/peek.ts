import { clusterOf } from '../../../cluster/load.js';
import { peek } from '../../../operations/terminal/peek.js';
import { defineCommand } from '../command.js';
import { TIMEOUT_FLAG } from '../flags.js';
import { say } from '../output.js';

export default defineCommand({
  summary: "Print a task's screen as plain text",
  operands: ['<task>'],
  flags: {
    lines: { alias: 'n', value: 'N', describe: 'Print the last N lines, with those that have scrolled off' },
    wait: { value: 'TEXT', describe: 'First wait until the screen shows this' },
    ...TIMEOUT_FLAG,
  },

  run: (args) =>
    (clusterOf(args.site)?.peek ?? peek)({
      ...args.site,
      task: args.subject,
      lines: args.count('lines'),
      waitFor: args.text('wait'),
      timeoutMs: args.durationMs('timeout'),
    }),

  print({ text }) {
    for (const line of text.split('\n')) say(line);
  },
});
