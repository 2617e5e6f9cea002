import { plural } from '../../../base/text.js';
import operation from '../../../operations/validate/validate.js';
import { defineCommand } from '../command.js';
import { say } from '../output.js';
import { printIssues } from '../print-issues.js';

export default defineCommand(operation, {
  print({ agents, errors, warnings, issues }) {
    printIssues(issues, say);
    say(`${plural(agents, 'agent')}, ${plural(errors, 'error')}, ${plural(warnings, 'warning')}`);
  },
});
