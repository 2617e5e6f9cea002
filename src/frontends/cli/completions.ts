import { TenureError } from '../../base/errors.js';
import type { Failure } from '../../base/result.js';
import { list, operand, required, toggle } from '../../operations/table/fields.js';
import { defineOperation } from '../../operations/table/operation.js';
import { complete, SCRIPTS } from './complete.js';

export interface Completions {
  schema: 'tenure.completions.v1';
  status: 'ok';
  text: string;
}

export type CompletionsResult = Completions | Failure<'tenure.completions.v1'>;

export default defineOperation({
  summary: 'Print a completion script for bash or zsh',
  effect: 'reads',
  onCluster: 'no-site',
  input: {
    shell: required(operand('<bash|zsh>', 'The shell, or with --for the first word')),
    words: list(operand('[WORDS...]', 'With --for, the other words')),
    for: toggle('Complete the words after -- instead; the scripts call this'),
  },

  async run(input, { environment }): Promise<CompletionsResult> {
    const words = [input.shell, ...(input.words ?? [])];
    const text = input.for
      ? (await complete(words, environment)).map((word) => `${word}\n`).join('')
      : SCRIPTS.get(words.join(' '));
    if (text === undefined) throw new TenureError('usage', 'There are completions for bash and for zsh.');
    return { schema: 'tenure.completions.v1', status: 'ok', text };
  },
});
