import operation from '../../../operations/mail/thread.js';
import { defineCommand } from '../command.js';
import { say, warn } from '../output.js';
import { messageRow } from '../print-mail.js';

const DEEPEST_INDENT = 20;

/** In a long talk each reply is one level deeper, so further down a number stands for the rest. */
function indentFor(depth: number): string {
  return '  '.repeat(Math.min(depth, DEEPEST_INDENT)) + (depth > DEEPEST_INDENT ? `[${depth}] ` : '');
}

export default defineCommand(operation, {
  print({ messages, errors, warnings }, args) {
    for (const row of messages) say(indentFor(args.tree ? row.depth : 0), messageRow(row));
    [...errors, ...warnings].forEach(warn);
  },
});
