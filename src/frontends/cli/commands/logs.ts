import { StringDecoder } from 'node:string_decoder';
import { TenureError } from '../../../base/errors.js';
import { parseDuration } from '../../../base/units.js';
import { clusterOf } from '../../../cluster/load.js';
import { DEFAULT_LINES, logs, toLogLine } from '../../../operations/logs/logs.js';
import { defineCommand } from '../command.js';
import { FOLLOW_FLAG } from '../flags.js';
import { followUntil } from '../format.js';
import { LinePrinter } from '../log-lines.js';
import { flushOutput, writeJsonLine, writeOut } from '../output.js';
import { TextAndColours } from '../safe-output.js';

export default defineCommand({
  summary: 'Print the output of tasks',
  operands: ['<task>', '[task...]'],
  flags: {
    lines: {
      alias: 'n',
      value: 'N',
      describe: `How many of the last lines (default: ${DEFAULT_LINES}, or all with --since)`,
    },
    ...FOLLOW_FLAG,
    timestamps: { alias: 't', describe: "Show each line's time, and each start and exit" },
    since: { value: 'TIME', describe: 'Only lines from the last 10m, or from 2026-03-01T09:00 on' },
    raw: { describe: 'Pass every escape sequence to the terminal, not only colours' },
  },

  run(args) {
    const isFiltered = process.stdout.isTTY && !args.has('raw');
    const filter = isFiltered ? new TextAndColours() : undefined;
    const printer = new LinePrinter(isFiltered, args.has('timestamps'));
    const decoder = new StringDecoder();
    const since = args.text('since');
    return (clusterOf(args.site)?.logs ?? logs)({
      ...args.site,
      tasks: args.operands,
      lines: args.count('lines') ?? (since === undefined ? DEFAULT_LINES : Infinity),
      sinceMs: since === undefined ? undefined : parseSince(since),
      timestamps: args.has('timestamps'),
      followUntil: followUntil(args),
      async onOutput(bytes, runtimeId) {
        if (!args.json) writeOut(filter ? `${filter.filter(bytes)}\x1b[0m` : bytes);
        else if (args.has('follow')) writeJsonLine({ runtimeId, text: decoder.write(bytes) });
        await flushOutput();
      },
      async onLines(lines, runtimeIds) {
        if (!args.json) writeOut(printer.format(lines, runtimeIds));
        else if (args.has('follow')) for (const line of lines) writeJsonLine(toLogLine(line));
        await flushOutput();
      },
    });
  },

  print: () => undefined,
});

/** A date or time without a zone is local. */
function parseSince(text: string): number {
  const agoMs = parseDuration(text);
  if (agoMs !== undefined) return Date.now() - agoMs;
  const [, day, time = '00:00'] = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d.*))?$/.exec(text) ?? [];
  const atMs = Date.parse(`${day}T${time}`);
  if (!Number.isNaN(atMs) && new Date(`${day}T00:00Z`).toISOString().startsWith(`${day}`)) return atMs;
  throw new TenureError(
    'usage',
    `--since takes a time such as 10m, 2h or 2026-03-01T09:00, not ${JSON.stringify(text)}.`,
  );
}
