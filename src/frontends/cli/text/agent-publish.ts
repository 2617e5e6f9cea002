import { describeIssue } from '../../../catalog/declarations.js';
import operation from '../../../operations/lifecycle/publish.js';
import { describeSuccession } from '../../../supervisor/mail/succession.js';
import { defineCommand } from '../command.js';
import { printRefusal } from '../format.js';
import { say, warn } from '../output.js';

export default defineCommand(operation, {
  print(result) {
    if (result.status === 'generation-conflict') return printRefusal(result);
    for (const warning of result.warnings) warn(describeIssue(warning.path, warning));
    if (result.previous) warn(`${result.busId}: ${describeSuccession(result.previous)}`);
    say(
      `${result.status} ${result.busId}${result.node ? ` on ${result.node}` : ''}, sha256 ${result.afterSha256}`,
    );
  },
});
