import operation from '../../../operations/service/uninstall.js';
import { defineCommand } from '../command.js';
import { say } from '../output.js';

export default defineCommand(operation, {
  print: ({ status, path }) =>
    say(status === 'unchanged' ? `there is no ${path}` : `removed ${path}; the tasks run on`),
});
