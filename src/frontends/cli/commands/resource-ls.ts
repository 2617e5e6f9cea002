import { plural } from '../../../base/text.js';
import { listResources } from '../../../operations/mail/links.js';
import { defineCommand } from '../command.js';
import { AS_FLAG } from '../flags.js';
import { nameAsTyped, ownerOptions } from '../mail-flags.js';
import { say, warn } from '../output.js';

export default defineCommand({
  summary: "List an agent's links",
  operands: ['[id]'],
  flags: AS_FLAG,

  run: (args) => listResources(ownerOptions(args)),

  print({ resources }, args) {
    say(`# ${plural(resources.length, 'resource')} for ${nameAsTyped(args)}`);
    for (const { filename, url, title, problem } of resources) {
      say(`${filename}  ${url ?? '<unknown>'}  ${title ?? ''}`.trimEnd());
      if (problem !== null) warn(problem);
    }
  },
});
