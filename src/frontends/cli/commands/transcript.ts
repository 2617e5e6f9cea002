import { toPlainLine } from '../../../base/text.js';
import { transcript, type TranscriptEntry } from '../../../operations/turns/transcript.js';
import { defineCommand } from '../command.js';
import { FOLLOW_FLAG } from '../flags.js';
import { followUntil } from '../format.js';
import { say, sayText, writeJsonLine } from '../output.js';

const LONGEST_TOOL_LINE = 200;

function printEntry({ role, text, at }: TranscriptEntry): void {
  if (role === 'tool' || role === 'note')
    return say({ text: `[${role}] ${toPlainLine(text, LONGEST_TOOL_LINE)}`, colour: 'dim' });
  say(
    { text: role, colour: role === 'error' ? 'red' : 'bold' },
    { text: at ? ` ${at.slice(0, 19)}Z` : '', colour: 'dim' },
  );
  sayText(text.replace(/^(?=.)/gm, '  '));
}

export default defineCommand({
  summary: "Print an agent's conversation",
  operands: ['<task>'],
  flags: FOLLOW_FLAG,

  run(args) {
    const signal = followUntil(args);
    return transcript({
      ...args.site,
      id: args.subject,
      signal,
      follow: signal && (args.json ? writeJsonLine : printEntry),
    });
  },

  print({ busId, entries }, args) {
    entries.forEach(printEntry);
    if (entries.length === 0 && !args.has('follow'))
      say(`nothing has been said to ${busId} in this conversation`);
  },
});
