import { describeExit } from '../../../runtime/exit.js';
import { clusterOf } from '../../../cluster/load.js';
import { attach } from '../../../operations/terminal/attach.js';
import { defineCommand } from '../command.js';
import { untilInterrupted } from '../format.js';
import { say, warn } from '../output.js';

export default defineCommand({
  summary: "Use a task's terminal; Ctrl-\\ detaches",
  operands: ['<task>'],
  flags: {
    'read-only': { describe: 'Watch, without typing or resizing' },
    follow: { alias: 'f', describe: 'Stay attached through restarts' },
  },

  run: (args) =>
    (clusterOf(args.site)?.attach ?? attach)({
      ...args.site,
      task: args.subject,
      readOnly: args.has('read-only'),
      follow: args.has('follow'),
      input: process.stdin,
      output: args.json ? process.stderr : process.stdout,
      signal: untilInterrupted(),
    }),

  print(result) {
    const { status, runtimeId } = result;
    say(
      status === 'detached'
        ? `detached from ${runtimeId}, which runs on`
        : `${runtimeId} ${describeExit({ ...result, error: null })}`,
    );
    if (result.warning) warn(result.warning);
  },
});
