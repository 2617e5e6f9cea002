import { plural } from '../../../base/text.js';
import { validate } from '../../../operations/validate/validate.js';
import { defineCommand } from '../command.js';
import { say } from '../output.js';
import { printIssues } from '../print-issues.js';

export default defineCommand({
  summary: 'Check every spec in the catalog',
  flags: { strict: { describe: 'Fail on a warning too' } },

  run: (args) => validate({ ...args.site, strict: args.has('strict') }),

  print({ agents, errors, warnings, issues }) {
    printIssues(issues, say);
    say(`${plural(agents, 'agent')}, ${plural(errors, 'error')}, ${plural(warnings, 'warning')}`);
  },
});
