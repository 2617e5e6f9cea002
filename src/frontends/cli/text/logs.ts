import { StringDecoder } from 'node:string_decoder';
import operation, { toLogLine } from '../../../operations/logs/logs.js';
import { toggle } from '../../../operations/table/fields.js';
import { defineCommand } from '../command.js';
import { FOLLOW } from '../flags.js';
import { followUntil } from '../format.js';
import { LinePrinter } from '../log-lines.js';
import { flushOutput, writeJsonLine, writeOut } from '../output.js';
import { TextAndColours } from '../safe-output.js';

export default defineCommand(operation, {
  flags: { follow: FOLLOW, raw: toggle('Pass every escape sequence to the terminal, not only colours') },

  prepare({ follow, raw, json, timestamps = false }) {
    const isFiltered = process.stdout.isTTY && !raw;
    const filter = isFiltered ? new TextAndColours() : undefined;
    const printer = new LinePrinter(isFiltered, timestamps);
    const decoder = new StringDecoder();
    return {
      followUntil: followUntil(follow),
      async onOutput(bytes, runtimeId) {
        if (!json) writeOut(filter ? `${filter.filter(bytes)}\x1b[0m` : bytes);
        else if (follow) writeJsonLine({ runtimeId, text: decoder.write(bytes) });
        await flushOutput();
      },
      async onLines(lines, runtimeIds) {
        if (!json) writeOut(printer.format(lines, runtimeIds));
        else if (follow) for (const line of lines) writeJsonLine(toLogLine(line));
        await flushOutput();
      },
    };
  },

  print: () => undefined,
});
