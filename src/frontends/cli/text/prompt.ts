import { text as readAll } from 'node:stream/consumers';
import { TenureError } from '../../../base/errors.js';
import { toggle } from '../../../operations/table/fields.js';
import operation from '../../../operations/turns/prompt.js';
import { defineCommand } from '../command.js';
import { printRefusal } from '../format.js';
import { say, sayAside, sayContent, warn } from '../output.js';

export default defineCommand(operation, {
  flags: { stdin: toggle('Read the text from standard input') },

  async prepare({ stdin, text }) {
    if (Boolean(stdin) === (text !== undefined))
      throw new TenureError('usage', 'Give either TEXT or --stdin.');
    return stdin ? { text: await readAll(process.stdin) } : {};
  },

  print(result) {
    if ('message' in result) printRefusal(result);
    else if (result.status === 'submitted') say(`submitted to ${result.runtimeId}`);
    else if (result.answerError)
      warn(
        `${result.answerError.code}: the turn has ended, but its answer cannot be read. ${result.answerError.message}`,
      );
    else if (result.answer === null)
      sayAside({ text: `${result.runtimeId} is done, and has no answer to print`, colour: 'dim' });
    else sayContent(result.answer);
  },

  // A script that reads the answer must not take a missing one for an empty one.
  exitCode: (result) => (result.status === 'done' && result.answerError ? 1 : undefined),
});
