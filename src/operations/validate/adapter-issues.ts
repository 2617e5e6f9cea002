import { listAdapters } from '../../adapters/names.js';
import { isolated, recogniseTask } from '../../adapters/recognise.js';
import { describeServerWork } from '../../adapters/servers.js';
import { warningAt } from '../../spec/diagnostics.js';
import type { Agent, Diagnostic, IssueCode, Task } from '../../spec/types.js';
import { resumes } from '../../supervisor/launch/resuming.js';
import { whyNeverAsleep } from '../../supervisor/sleep/evidence.js';

const FOR_A_WRAPPER = `For a wrapper, add adapter ${listAdapters('or', (name) => `"${name}"`)}.`;

/** What an agent's spec leaves its adapters unable to do. */
export function adapterIssues({ tasks, desiredState, sleepAfterMs, at }: Agent): Diagnostic[] {
  if (desiredState === 'retired') return [];
  const issues = tasks.flatMap((task) => {
    const risk = describeServerWork(task) ?? describeSharedWork(task);
    return risk === undefined ? [] : warningAt(task.at, `${risk}.`, 'shared-daemon');
  });
  const warnOfNoEffect = ({ at }: Task, what: string, why: string, code: IssueCode): void =>
    void issues.push(warningAt(at, `${what} has no effect: no task runs ${why}. ${FOR_A_WRAPPER}`, code));
  const asking = tasks.filter(({ asksToResume }) => asksToResume);
  const resuming = `${listAdapters('or')} on a terminal and leaves the choice of conversation to tenure`;
  if (asking[0] && !asking.some((task) => resumes(task, recogniseTask(task))))
    warnOfNoEffect(asking[0], 'conversation "resume"', resuming, 'no-conversation');
  const [whyAwake] = tasks.filter(recogniseTask).concat(tasks).map(whyNeverAsleep);
  if (sleepAfterMs && tasks.every(whyNeverAsleep))
    issues.push(warningAt(at, `sleep-after has no effect: ${whyAwake}.`, 'no-conversation'));
  const wired = tasks.filter(({ mcp }) => mcp);
  if (wired[0] && !wired.some((task) => recogniseTask(task)?.isAdapted))
    warnOfNoEffect(wired[0], 'mcp #true', listAdapters('or'), 'no-mcp');
  return issues;
}

/** Undefined if, by its spec, all of the task's work stays in its own processes. */
export function describeSharedWork(task: Task): string | undefined {
  const call = recogniseTask(task);
  if (!call?.adapter.usesDaemon(isolated(call, new Map(task.env)))) return undefined;
  const { name } = call.adapter;
  const fix = call.isAdapted ? 'take out what asks for the daemon' : `write adapter "${name}"`;
  return `This ${name} may work in a daemon that other sessions share, where retiring the agent stops nothing; ${fix}`;
}
