import type { JournalEvent } from '../../../catalog/journal.js';
import operation from '../../../operations/logs/events.js';
import { defineCommand } from '../command.js';
import { FOLLOW } from '../flags.js';
import { followUntil } from '../format.js';
import { say, writeJsonLine } from '../output.js';

function printEvent({ at, type, agent, runtimeId, host, message }: JournalEvent): void {
  say(
    { text: `${at.slice(0, 19)}Z `, colour: 'dim' },
    type.padEnd(10),
    `${runtimeId ?? agent ?? host}: ${message}`,
  );
}

export default defineCommand(operation, {
  flags: { follow: FOLLOW },

  prepare: ({ follow, json }) => ({
    followUntil: followUntil(follow),
    onEvent: json ? writeJsonLine : printEvent,
  }),

  print(result, args) {
    result.events.forEach(printEvent);
    if (result.events.length === 0 && !args.follow) say('no events');
  },
});
