import { errorAt } from '../../spec/diagnostics.js';
import type { Agent, Diagnostic } from '../../spec/types.js';
import { dingTerminalOf } from '../../supervisor/ding/terminal.js';
import { whyRefused } from '../../supervisor/queueing.js';

/** The scheduled prompts that the agent's program would take for commands. */
export function scheduleIssues(agent: Agent): Diagnostic[] {
  const terminal = agent.schedules && agent.desiredState !== 'retired' && dingTerminalOf(agent);
  if (!terminal) return [];
  return (agent.schedules ?? []).flatMap(({ prompt, at }) => {
    const why = whyRefused(terminal, prompt);
    return why === undefined ? [] : errorAt(at, `This prompt would be refused: ${why}.`, 'refused-prompt');
  });
}
