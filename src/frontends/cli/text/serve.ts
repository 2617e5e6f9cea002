import { CODE_LASTS_MINUTES } from '../../web/access/codes.js';
import operation from '../../web/operation.js';
import { defineCommand } from '../command.js';
import { untilInterrupted } from '../format.js';
import { say, sayAside, writeOut } from '../output.js';
import { describeLink } from '../print-link.js';

export default defineCommand(operation, {
  prepare: ({ json, readOnly }) => ({
    signal: untilInterrupted(),
    onListening({ localUrl, url, signIn }) {
      // With --json, stdout holds only the final document.
      const print = json ? sayAside : say;
      print(`serving on ${localUrl}${url === localUrl ? '' : `, as ${url}`}${readOnly ? ', read-only' : ''}`);
      if (signIn && json) sayAside(signIn.link);
      else if (signIn) writeOut(describeLink(signIn, process.stdout));
      if (signIn && (json || !process.stdout.isTTY))
        print(`that link works once, within ${CODE_LASTS_MINUTES} minutes`);
      print(`serve link signs ${signIn ? 'another' : 'a'} browser in`);
    },
  }),

  print: () => say('stopped serving; the agents run on'),
});
