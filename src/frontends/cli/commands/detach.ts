import { detach } from '../../../operations/lifecycle/detach.js';
import { defineCommand } from '../command.js';
import { say } from '../output.js';

export default defineCommand({
  summary: 'Run a command that belongs to no agent, such as a shared daemon',
  operands: ['-- COMMAND...'],
  flags: { background: { describe: 'Return at once, and discard its output' } },

  run: (args) => detach(args.operands, { background: args.has('background'), keepStdoutClean: args.json }),

  print({ status, pid }) {
    if (status === 'started') say(`started pid ${pid}`);
  },

  exitCode: ({ exitCode }) => exitCode ?? 0,
});
