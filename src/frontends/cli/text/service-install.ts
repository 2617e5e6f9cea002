import operation from '../../../operations/service/install.js';
import { LINGER_COMMAND } from '../../../platform/logind.js';
import { defineCommand } from '../command.js';
import { say } from '../output.js';

export default defineCommand(operation, {
  print({ status, unit, path }, args) {
    say(`${status} ${path}${args.fileOnly ? '' : `, and started ${unit}`}`);
    say(`to keep it running while you are logged out: ${LINGER_COMMAND}`);
  },
});
