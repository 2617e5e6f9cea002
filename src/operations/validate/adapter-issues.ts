import type { Ability } from '../../adapters/abilities.js';
import { ADAPTER_NAMES } from '../../adapters/names.js';
import { isolated, recogniseTask } from '../../adapters/recognise.js';
import { describeServerWork } from '../../adapters/servers.js';
import { warningAt } from '../../spec/diagnostics.js';
import type { Agent, Diagnostic, IssueCode, Position, Task } from '../../spec/types.js';
import { resumes } from '../../supervisor/launch/resuming.js';
import { whyNeverAsleep } from '../../supervisor/sleep/evidence.js';

const FOR_A_WRAPPER = `For a wrapper, name its program, as in adapter "${ADAPTER_NAMES[0]}".`;

/** What an agent's spec leaves its adapters unable to do. */
export function adapterIssues({
  tasks,
  desiredState,
  sleepAfterMs,
  trust,
  autoContinue,
  at,
}: Agent): Diagnostic[] {
  if (desiredState === 'retired') return [];
  const issues = tasks.flatMap((task) => {
    const risk = describeServerWork(task) ?? describeSharedWork(task);
    return risk === undefined ? [] : warningAt(task.at, `${risk}.`, 'shared-daemon');
  });
  const warnOfNoEffect = ({ at }: Task, what: string, why: string, code: IssueCode): void =>
    void issues.push(warningAt(at, `${what} has no effect: no task runs ${why}. ${FOR_A_WRAPPER}`, code));
  const warnOfLack = (
    wanting: Task[],
    ability: Ability,
    what: string,
    code: IssueCode,
    where?: Position,
  ): boolean => {
    const lacks = wanting
      .flatMap((task) => recogniseTask(task)?.adapter ?? [])
      .map(({ lacks }) => lacks[ability]);
    const isLacking = lacks.length > 0 && lacks.every(Boolean);
    if (isLacking)
      issues.push(warningAt(where ?? wanting[0]?.at ?? at, `${what} has no effect: ${lacks[0]}.`, code));
    return isLacking;
  };
  if (trust) warnOfLack(tasks, 'trust', 'trust #true', 'no-trust', at);
  if (autoContinue) warnOfLack(tasks, 'transcript', 'auto-continue', 'no-auto-continue', at);
  const asking = tasks.filter(({ asksToResume }) => asksToResume);
  const resuming = 'a coding agent on a terminal and leaves the choice of conversation to tenure';
  if (
    asking[0] &&
    !warnOfLack(asking, 'resume', 'conversation "resume"', 'no-conversation') &&
    !asking.some((task) => resumes(task, recogniseTask(task)))
  )
    warnOfNoEffect(asking[0], 'conversation "resume"', resuming, 'no-conversation');
  const [whyAwake] = tasks.filter(recogniseTask).concat(tasks).map(whyNeverAsleep);
  if (sleepAfterMs && tasks.every(whyNeverAsleep))
    issues.push(warningAt(at, `sleep-after has no effect: ${whyAwake}.`, 'no-conversation'));
  const wired = tasks.filter(({ mcp }) => mcp);
  if (
    wired[0] &&
    !warnOfLack(wired, 'mcp', 'mcp #true', 'no-mcp') &&
    !wired.some((task) => recogniseTask(task)?.isAdapted)
  )
    warnOfNoEffect(wired[0], 'mcp #true', 'a coding agent', 'no-mcp');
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
