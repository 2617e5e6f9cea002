import { TenureError } from '../../../base/errors.js';
import { toggle } from '../../../operations/table/fields.js';
import operation, { MAX_PROMPT_BYTES } from '../../../operations/turns/prompt.js';
import { defineCommand } from '../command.js';
import { say, warn } from '../output.js';
import { exitCodeOfTurn, printTurn } from '../print-turn.js';
import { readStandardInput } from '../standard-input.js';

export default defineCommand(operation, {
  flags: { stdin: toggle('Read the text from standard input') },

  async prepare({ stdin, text }) {
    if (Boolean(stdin) === (text !== undefined))
      throw new TenureError('usage', 'Give either TEXT or --stdin.');
    return stdin ? { text: await readStandardInput(MAX_PROMPT_BYTES) } : {};
  },

  print(result) {
    const { runtimeId, promptId } = result;
    if (result.status === 'submitted')
      return say(`submitted to ${runtimeId}${promptId ? ` as ${promptId}` : ''}`);
    if (result.status !== 'queued') return printTurn(result);
    say(`queued for ${runtimeId} as ${promptId}${result.ahead > 0 ? `, behind ${result.ahead}` : ''}`);
    if (result.paused !== null) warn(`its queue is paused until queue resume: ${result.paused}`);
  },

  exitCode: exitCodeOfTurn,
});
