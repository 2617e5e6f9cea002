import operation from '../../../operations/plugins/install.js';
import { defineCommand } from '../command.js';
import { say, warn } from '../output.js';

export default defineCommand(operation, {
  print({ status, name, generation, previousGeneration, warnings }, args) {
    const label = args.version;
    const replaces = status === 'installed' && previousGeneration !== null;
    if (status === 'unchanged')
      say(
        `unchanged: ${name} is at generation ${generation} already`,
        label === undefined ? '' : `; its label is ${label}`,
      );
    else
      say(
        `${status} ${name}, generation ${generation}`,
        replaces ? '; running tasks keep theirs until they restart' : '',
      );
    warnings.forEach(warn);
  },
});
