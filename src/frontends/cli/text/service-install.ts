import operation from '../../../operations/service/install.js';
import { LINGER_COMMAND } from '../../../platform/logind.js';
import { defineCommand } from '../command.js';
import { say } from '../output.js';
import { hintFor } from '../hints.js';

export default defineCommand(operation, {
  print({ status, unit, path, serve }, args) {
    say(`${status} ${path}${args.fileOnly ? '' : `, and started ${unit}`}`);
    if (serve) say(`${status} ${serve.path}${args.fileOnly ? '' : `, and started ${serve.unit}`}`);
    if (serve) say(`to sign a browser in: ${hintFor(args, 'serve', 'link')}`);
    say(`to keep it running while you are logged out: ${LINGER_COMMAND}`);
  },
});
