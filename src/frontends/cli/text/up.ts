import operation, { modeOf } from '../../../operations/lifecycle/up.js';
import { defineCommand } from '../command.js';
import { untilInterrupted } from '../format.js';
import { printTable, say, sayAside } from '../output.js';

export default defineCommand(operation, {
  prepare(args) {
    const mode = modeOf(args);
    // With --json, stdout holds only the final document.
    const print = !args.json ? say : mode === 'resident' ? sayAside : () => undefined;
    return {
      signal: mode === 'resident' ? untilInterrupted() : undefined,
      onStart: ({ catalog, host }) => print(`serving host ${host} of ${catalog}`),
      onChange({ type, agent, runtimeId, message, isFailure }) {
        const time = mode === 'resident' ? `${new Date().toISOString().slice(0, 19)}Z ` : '';
        const subject = runtimeId ?? agent;
        const label = {
          text: type.padEnd(10),
          colour: isFailure ? 'red' : type === 'launched' ? 'green' : undefined,
        } as const;
        // st2 names these refusals on standard error, and scripts look for them there.
        const printer = isFailure && mode === 'materialize-only' ? sayAside : print;
        printer({ text: time, colour: 'dim' }, label, subject === null ? message : `${subject}: ${message}`);
      },
    };
  },

  print({ plan, changes }, args) {
    if (plan.length > 0)
      printTable(
        ['ACTION', 'TASK', 'DETAIL'],
        plan.map((step) => [step.action, step.runtimeId ?? step.agent, step.message]),
      );
    else if (modeOf(args) === 'resident') say('stopped supervising; the tasks run on');
    else if (changes.length === 0) say('nothing to do');
  },
});
