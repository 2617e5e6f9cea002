import { plural } from '../../../base/text.js';
import operation from '../../../operations/work/merge/merge.js';
import { defineCommand } from '../command.js';
import { untilInterrupted } from '../format.js';
import { say } from '../output.js';
import { outputReporter, printWithAdvice } from '../print-work.js';

export default defineCommand(operation, {
  // An interrupted merge puts the worktree back before it ends.
  prepare: ({ json }) => ({ signal: untilInterrupted(), ...(!json && { onOutput: outputReporter() }) }),

  print(result) {
    if ('reason' in result) return printWithAdvice(result.reason, result.message);
    const { busId, base, commits, before, after, isChecked } = result;
    if (result.status === 'unchanged')
      return say(`nothing to merge: the worktree of ${busId} holds no change that ${base} lacks`);
    const range = `${before.slice(0, 7)}..${after.slice(0, 7)}`;
    say(
      `merged ${plural(commits, 'commit')} of ${busId} into ${base} (${range})${isChecked ? '; the check passed' : ''}`,
    );
  },

  exitCode: ({ status }) => (status === 'base-moved' ? 3 : undefined),
});
