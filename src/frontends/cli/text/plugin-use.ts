import operation from '../../../operations/plugins/use.js';
import { defineCommand } from '../command.js';
import { say, warn } from '../output.js';

export default defineCommand(operation, {
  print({ status, name, generation, warnings }) {
    if (status === 'unchanged') say(`unchanged: ${name} is at generation ${generation} already`);
    else say(`switched ${name} to generation ${generation}; running tasks keep theirs until they restart`);
    warnings.forEach(warn);
  },
});
