import { init } from '../../../operations/lifecycle/init.js';
import { defineCommand } from '../command.js';
import { printRefusal } from '../format.js';
import { say } from '../output.js';

export default defineCommand({
  summary: 'Publish a first agent for this machine and this folder',
  operands: ['[-- COMMAND...]'],
  flags: {
    name: { value: 'ID', describe: "Its identity (default: the folder's name)" },
    worktree: {
      value: '[BRANCH]',
      isValueOptional: true,
      describe: 'Give it a git worktree of its own, on this branch (default: its name)',
    },
    trust: { describe: "Record its folder as trusted in claude's or codex's settings" },
  },

  run: (args) =>
    init({
      ...args.site,
      name: args.text('name'),
      argv: args.operands,
      worktree: args.text('worktree'),
      trust: args.has('trust'),
    }),

  print(result) {
    if (result.status === 'generation-conflict') return printRefusal(result);
    say(result.message);
    if (result.branch !== null) say(`it works in ${result.workspace}, on the branch ${result.branch}`);
    if (result.trustedIn !== null) say(`that folder is trusted in ${result.trustedIn}`);
    say('next: ', { text: result.next, colour: 'bold' });
  },
});
