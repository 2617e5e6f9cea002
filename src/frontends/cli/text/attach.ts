import operation from '../../../operations/terminal/attach.js';
import { describeExit } from '../../../runtime/exit.js';
import { defineCommand } from '../command.js';
import { untilInterrupted } from '../format.js';
import { say, warn } from '../output.js';

export default defineCommand(operation, {
  prepare: ({ json }) => ({ output: json ? process.stderr : process.stdout, signal: untilInterrupted() }),

  print(result) {
    const { status, runtimeId } = result;
    say(
      status === 'detached'
        ? `detached from ${runtimeId}, which runs on`
        : `${runtimeId} ${describeExit({ ...result, error: null })}`,
    );
    if (result.warning) warn(result.warning);
  },
});
