import { tolerate } from '../../../base/errors.js';
import operation from '../../../operations/lifecycle/detach.js';
import { defineCommand } from '../command.js';
import { say } from '../output.js';

export default defineCommand(operation, {
  prepare: ({ json }) => ({
    keepStdoutClean: json,
    // Its own session gets no Ctrl-C from the terminal. SIGTERM is not passed on: that is how agents are stopped.
    onStart: (pid) => process.on('SIGINT', () => tolerate(['ESRCH'], () => process.kill(pid, 'SIGINT'))),
  }),

  print({ status, pid }) {
    if (status === 'started') say(`started pid ${pid}`);
  },

  exitCode: ({ exitCode }) => exitCode ?? 0,
});
