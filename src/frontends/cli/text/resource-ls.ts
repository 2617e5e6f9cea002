import { plural } from '../../../base/text.js';
import operation from '../../../operations/mail/resource-ls.js';
import { defineCommand } from '../command.js';
import { nameAsTyped } from '../mail-input.js';
import { say, warn } from '../output.js';

export default defineCommand(operation, {
  print({ resources }, args) {
    say(`# ${plural(resources.length, 'resource')} for ${nameAsTyped(args)}`);
    for (const { filename, url, title, problem } of resources) {
      say(`${filename}  ${url ?? '<unknown>'}  ${title ?? ''}`.trimEnd());
      if (problem !== null) warn(problem);
    }
  },
});
