import { TenureError } from '../../../base/errors.js';
import type { Failure } from '../../../base/result.js';
import { defineCommand } from '../command.js';
import { complete, SCRIPTS } from '../complete.js';
import { writeOut } from '../output.js';

export interface Completions {
  schema: 'tenure.completions.v1';
  status: 'ok';
  text: string;
}

export type CompletionsResult = Completions | Failure<'tenure.completions.v1'>;

export default defineCommand({
  summary: 'Print a completion script for bash or zsh',
  reach: 'anywhere',
  operands: ['<bash|zsh>', '[WORDS...]'],
  flags: { for: { describe: 'Complete the words after -- instead; the scripts call this' } },

  async run(args, commands): Promise<CompletionsResult> {
    const text = args.has('for')
      ? (await complete(commands, args.operands)).map((word) => `${word}\n`).join('')
      : SCRIPTS.get(args.operands.join(' '));
    if (text === undefined) throw new TenureError('usage', 'There are completions for bash and for zsh.');
    return { schema: 'tenure.completions.v1', status: 'ok', text };
  },

  print: ({ text }) => writeOut(text),
});
