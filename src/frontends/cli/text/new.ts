import { TenureError } from '../../../base/errors.js';
import { describeIssue } from '../../../catalog/declarations.js';
import { toggle } from '../../../operations/table/fields.js';
import { MAX_PROMPT_BYTES } from '../../../operations/turns/prompt.js';
import operation, { type NewAgent } from '../../../operations/work/new/new.js';
import { dropTypedAhead, readLine } from '../ask.js';
import { defineCommand } from '../command.js';
import { say, sayAside, warn } from '../output.js';
import { exitCodeOfTurn, printTurn } from '../print-turn.js';
import { readStandardInput } from '../standard-input.js';

export default defineCommand(operation, {
  flags: { stdin: toggle('Read the task from standard input') },

  async prepare({ stdin, task, wait, json }) {
    if (stdin && task !== undefined) throw new TenureError('usage', 'Give either TASK or --stdin.');
    const canAsk = process.stdin.isTTY && process.stderr.isTTY && !json && !stdin;
    return {
      ...(stdin && { task: await readStandardInput(MAX_PROMPT_BYTES) }),
      ...(canAsk && { approve, choose }),
      // With --wait, standard output holds only the answer.
      ...(!json && { onStarted: (agent: NewAgent) => announce(agent, wait ? sayAside : say) }),
    };
  },

  print(result) {
    if ('outcome' in result) return printTurn(result);
    result.next.forEach((text, index) => say(index === 0 ? 'next: ' : '      ', { text, colour: 'bold' }));
  },

  exitCode: exitCodeOfTurn,
});

function announce(agent: NewAgent, print: typeof say): void {
  const { status, busId, owner, workspace, branch, promptId, supervisor, notes, warnings } = agent;
  const place = `${workspace}, on the branch ${branch}`;
  print(status === 'published' ? `${busId} works in ${place}` : `${busId} was there already, in ${place}`);
  if (owner !== null) print(`it belongs to ${owner}, and is retired with it`);
  if (promptId !== null) print(`its task ${status === 'published' ? 'is' : 'was'} queued as ${promptId}`);
  if (supervisor.log !== null) {
    print(`started a supervisor in the background, pid ${supervisor.pid}, which logs to ${supervisor.log}`);
    print(`to end it, and leave the agents running: kill ${supervisor.pid}`);
  }
  for (const issue of warnings) warn(describeIssue(issue.path, issue));
  notes.forEach(warn);
}

async function approve({ path, text }: { path: string; text: string }): Promise<boolean> {
  await dropTypedAhead();
  sayAside({ text: `${path} is new or has changed:`, colour: 'bold' });
  for (const line of text.trimEnd().split(/\r?\n/))
    sayAside({ text: '  | ', colour: 'dim' }, line.replaceAll('\t', '  '));
  return /^y(es)?$/i.test(
    await readLine('Run its commands, and let the coding agent trust this project? [y/N] '),
  );
}

async function choose(programs: string[]): Promise<string | undefined> {
  programs.forEach((program, index) => sayAside(`${index + 1}. ${program}`));
  const reply = await readLine('Which coding agent? ');
  return programs.find((program, index) => reply === program || reply === String(index + 1));
}
