import { createRequire } from 'node:module';
import { builtFile } from '../../base/build-info.js';
import type * as Dashboard from '../../dashboard/top.js';
import { defineCommand } from '../command.js';
import { untilInterrupted } from '../format.js';
import { say } from '../output.js';

export default defineCommand({
  summary: 'Watch all agents live, those who need you first, and attach to, prompt or stop them',

  run(args) {
    // A bundle of its own, so that no other command even parses the terminal library.
    const { top } = createRequire(import.meta.url)(builtFile('dashboard.cjs')) as typeof Dashboard;
    return top({
      ...args.site,
      input: process.stdin,
      output: args.json ? process.stderr : process.stdout,
      signal: untilInterrupted(),
    });
  },

  print({ unfinished }) {
    for (const doing of unfinished) say(`still ${doing}, in the background`);
  },
});
