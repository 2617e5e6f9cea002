import { clusterOf } from '../../../cluster/load.js';
import { loadDashboard } from '../../top/load.js';
import { defineCommand } from '../command.js';
import { untilInterrupted } from '../format.js';
import { say } from '../output.js';

export default defineCommand({
  summary: 'Watch all agents live, those who need you first, and attach to, prompt or stop them',

  run(args) {
    const { top } = clusterOf(args.site) ?? loadDashboard();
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
