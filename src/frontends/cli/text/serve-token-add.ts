import operation from '../../web/access/token-add.js';
import { defineCommand } from '../command.js';
import { say, sayAside } from '../output.js';

export default defineCommand(operation, {
  print({ token, isReadOnly }) {
    say(token);
    const power = isReadOnly ? 'read all that your agents say and write' : 'run commands as you';
    if (process.stdout.isTTY) sayAside(`It is not shown again. Whoever has it can ${power}.`);
  },
});
