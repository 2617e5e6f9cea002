import type { JournalEvent } from '../../../catalog/journal.js';
import { events } from '../../../operations/logs/events.js';
import { defineCommand } from '../command.js';
import { FOLLOW_FLAG } from '../flags.js';
import { followUntil } from '../format.js';
import { say, writeJsonLine } from '../output.js';

const DEFAULT_COUNT = 200;

function printEvent({ at, type, agent, runtimeId, host, message }: JournalEvent): void {
  say(
    { text: `${at.slice(0, 19)}Z `, colour: 'dim' },
    type.padEnd(10),
    `${runtimeId ?? agent ?? host}: ${message}`,
  );
}

export default defineCommand({
  summary: 'Print the journal of launches, exits, signals, holds and publishes',
  flags: {
    agent: { value: 'ID', describe: 'Only this agent' },
    lines: { alias: 'n', value: 'N', describe: `How many of the last events (default: ${DEFAULT_COUNT})` },
    ...FOLLOW_FLAG,
  },

  run(args) {
    const until = followUntil(args);
    return events({
      ...args.site,
      agent: args.text('agent'),
      count: args.count('lines') ?? DEFAULT_COUNT,
      follow: until && { until, onEvent: (event) => (args.json ? writeJsonLine(event) : printEvent(event)) },
    });
  },

  print(result, args) {
    result.events.forEach(printEvent);
    if (result.events.length === 0 && !args.has('follow')) say('no events');
  },
});
