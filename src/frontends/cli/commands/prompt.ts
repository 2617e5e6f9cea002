import { text as readAll } from 'node:stream/consumers';
import { TenureError } from '../../../base/errors.js';
import { clusterOf } from '../../../cluster/load.js';
import { prompt } from '../../../operations/turns/prompt.js';
import { defineCommand } from '../command.js';
import { OPEN_TIMEOUT_FLAG } from '../flags.js';
import { printRefusal } from '../format.js';
import { say, sayAside, sayContent, warn } from '../output.js';

export default defineCommand({
  summary: 'Give an agent a prompt once it is ready, and optionally wait for the answer',
  operands: ['<task>', '[TEXT]'],
  flags: {
    stdin: { describe: 'Read the text from standard input' },
    wait: { describe: 'Wait for the turn to end, and print its answer' },
    ...OPEN_TIMEOUT_FLAG,
  },

  async run(args) {
    const [, written] = args.operands;
    if (args.has('stdin') === (written !== undefined))
      throw new TenureError('usage', 'Give either TEXT or --stdin.');
    const text = written ?? (await readAll(process.stdin));
    return (clusterOf(args.site)?.prompt ?? prompt)({
      ...args.site,
      id: args.subject,
      text,
      wait: args.has('wait'),
      timeoutMs: args.durationMs('timeout'),
    });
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
