import operation from '../../../operations/lifecycle/detach.js';
import { defineCommand } from '../command.js';
import { say } from '../output.js';

export default defineCommand(operation, {
  prepare: ({ json }) => ({ keepStdoutClean: json }),

  print({ status, pid }) {
    if (status === 'started') say(`started pid ${pid}`);
  },

  exitCode: ({ exitCode }) => exitCode ?? 0,
});
