import operation from '../../top/operation.js';
import { defineCommand } from '../command.js';
import { untilInterrupted } from '../format.js';
import { say } from '../output.js';

export default defineCommand(operation, {
  prepare: ({ json }) => ({ output: json ? process.stderr : process.stdout, signal: untilInterrupted() }),

  print({ unfinished }) {
    for (const doing of unfinished) say(`still ${doing}, in the background`);
  },
});
