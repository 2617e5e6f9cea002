import { toPlainLine } from '../../../base/text.js';
import operation, { type TranscriptEntry } from '../../../operations/turns/transcript.js';
import { defineCommand } from '../command.js';
import { FOLLOW } from '../flags.js';
import { followUntil } from '../format.js';
import { flushOutput, say, sayContent, sayText, warn, writeJsonLine } from '../output.js';

const LONGEST_TOOL_LINE = 200;

let hasPrinted = false;

function printEntry({ role, text, at }: TranscriptEntry): void {
  if (role === 'tool' || role === 'note')
    return say({ text: `[${role}] ${toPlainLine(text, LONGEST_TOOL_LINE)}`, colour: 'dim' });
  say(
    { text: role, colour: role === 'error' ? 'red' : 'bold' },
    { text: at ? ` ${at.slice(0, 19)}Z` : '', colour: 'dim' },
  );
  sayText(text.replace(/^(?=.)/gm, '  '));
}

export default defineCommand(operation, {
  flags: { follow: FOLLOW },

  prepare({ follow, json }) {
    const print = (entry: TranscriptEntry): Promise<boolean> => {
      hasPrinted = true;
      (json ? writeJsonLine : printEntry)(entry);
      return flushOutput();
    };
    hasPrinted = false;
    if (follow) return { signal: followUntil(follow), follow: print };
    return json ? {} : { onEntry: print };
  },

  print({ busId, answer, isOfLastTurn }, args) {
    if (isOfLastTurn === false)
      warn('this is the answer of an earlier turn; the last one has failed, or is under way');
    if (answer !== undefined) return sayContent(answer);
    if (!hasPrinted && !args.follow) say(`nothing has been said to ${busId} in this conversation`);
  },
});
