import { StringDecoder } from 'node:string_decoder';
import { logs } from '../../logs/logs.js';
import { defineCommand } from '../command.js';
import { FOLLOW_FLAG } from '../flags.js';
import { followUntil } from '../format.js';
import { flushOutput, writeJsonLine, writeOut } from '../output.js';
import { textAndColoursOnly } from '../safe-output.js';

const DEFAULT_LINES = 200;

export default defineCommand({
  summary: "Print a task's output",
  operands: ['<task>'],
  flags: {
    lines: { alias: 'n', value: 'N', describe: `How many of the last lines (default: ${DEFAULT_LINES})` },
    ...FOLLOW_FLAG,
    raw: { describe: 'Pass every escape sequence to the terminal, not only colours' },
  },

  run(args) {
    const filter = process.stdout.isTTY && !args.has('raw') ? textAndColoursOnly() : undefined;
    const decoder = new StringDecoder();
    return logs({
      ...args.site,
      task: args.subject,
      lines: args.count('lines') ?? DEFAULT_LINES,
      followUntil: followUntil(args),
      async onOutput(bytes, runtimeId) {
        if (!args.json) writeOut(filter ? `${filter(bytes)}\x1b[0m` : bytes);
        else if (args.has('follow')) writeJsonLine({ runtimeId, text: decoder.write(bytes) });
        await flushOutput();
      },
    });
  },

  print: () => undefined,
});
