import operation from '../../../operations/lifecycle/init.js';
import { defineCommand } from '../command.js';
import { printRefusal } from '../format.js';
import { say } from '../output.js';

export default defineCommand(operation, {
  print(result) {
    if (result.status === 'generation-conflict') return printRefusal(result);
    say(result.message);
    if (result.branch !== null) say(`it works in ${result.workspace}, on the branch ${result.branch}`);
    if (result.trustedIn !== null) say(`that folder is trusted in ${result.trustedIn}`);
    say('next: ', { text: result.next, colour: 'bold' });
  },
});
