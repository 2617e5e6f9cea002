import { init } from '../../lifecycle/init.js';
import { defineCommand } from '../command.js';
import { printRefusal } from '../format.js';
import { say } from '../output.js';

export default defineCommand({
  summary: 'Publish a first agent for this machine and this folder',
  operands: ['[-- COMMAND...]'],
  flags: { name: { value: 'ID', describe: "Its identity (default: the folder's name)" } },

  run: (args) => init({ ...args.site, name: args.text('name'), argv: args.operands }),

  print(result) {
    if (result.status === 'generation-conflict') return printRefusal(result);
    say(result.message);
    say('next: ', { text: result.next, colour: 'bold' });
  },
});
