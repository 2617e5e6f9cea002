import type { VNode } from 'preact';
import { escapeInText } from '../../../../base/invisible.js';
import type { LiveAgent } from '../../messages.js';
import { Empty, Loading, Problem } from '../parts/bits.js';
import { read, useReading } from '../state/calls.js';

const SEQUENCES = /\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\)|[ -/]*[0-~])|\r/g;

/** The last lines of each task that has no terminal. */
export function Log({ agent }: { agent: LiveAgent }): VNode {
  return (
    <div class="scroll" tabIndex={0} role="region" aria-label="Log">
      <div class="column wide stack">
        {agent.tasks.map(
          ({ runtimeId, hasTerminal }) =>
            !hasTerminal && <TaskLog key={runtimeId} task={runtimeId} state={agent.state} />,
        )}
      </div>
    </div>
  );
}

export function TaskLog({ task, state }: { task: string; state: string }): VNode {
  const { value, problem, again } = useReading((signal) => read('logs', { tasks: [task] }, signal), [state]);
  return (
    <section class="stack">
      <div class="row spread">
        <h2 class="label">{task}</h2>
        <button onClick={again}>Refresh</button>
      </div>
      {problem && <Problem message={problem.message} />}
      {!value && !problem && <Loading what="the log" />}
      {value &&
        (value.text ? (
          <pre>{escapeInText(value.text.replace(SEQUENCES, ''))}</pre>
        ) : (
          <Empty title="It has printed nothing" />
        ))}
    </section>
  );
}
