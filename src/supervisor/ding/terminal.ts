import { recogniseTask } from '../../adapters/recognise.js';
import { COMPACT_TASK_NAME } from '../../spec/defaults.js';
import type { Agent, Task } from '../../spec/types.js';

/** Where an agent's mail is announced: its PTY task named `agent`, else one with a coding agent, else its first. */
export function dingTerminalOf({ tasks }: Agent): Task | undefined {
  const terminals = tasks.filter(({ kind }) => kind === 'pty');
  return (
    terminals.find(({ name }) => name === COMPACT_TASK_NAME) ?? terminals.find(recogniseTask) ?? terminals[0]
  );
}

export function lacksTerminalForDing(agent: Agent): boolean {
  return agent.ding && agent.desiredState === 'running' && !dingTerminalOf(agent);
}
