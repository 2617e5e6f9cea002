import { shellCommand } from '../../base/text.js';
import type { Declarations } from '../../catalog/declarations.js';
import type { Site } from '../../catalog/paths.js';
import { commandFor } from '../../catalog/site.js';
import { describeActivity } from '../../runtime/activity/activity.js';
import type { Observation } from '../../runtime/observe/observation.js';
import { promptsFolder } from '../../runtime/prompts/store.js';
import { survey, type Surveyed } from '../status/facts.js';
import { problemsOfTurns } from '../status/state.js';
import { fault, type Finding, warning } from './findings.js';

/** Where an agent's work waits for a person. It goes by the same facts as `ls`. */
export async function turnFindings(
  site: Site,
  declarations: Declarations,
  observation: Observation,
  signal: AbortSignal,
): Promise<Finding[]> {
  const { agents } = await survey(site, declarations, observation, signal);
  const ofTurns = agents
    .filter(({ doubt }) => doubt === null)
    .flatMap((agent) => [...blockedFindings(site, agent), ...queueFindings(site, agent)]);
  return [...ofTurns, ...agents.flatMap((agent) => budgetFindings(site, agent))];
}

function blockedFindings(site: Site, { observed, tasks }: Surveyed): Finding[] {
  return tasks.flatMap(({ runtimeId, activity }) => {
    if (activity.state !== 'blocked') return [];
    // Without a decision, `answer` shows the request and asks.
    const fix = commandFor(site, activity.dialog?.options.length ? 'answer' : 'attach', runtimeId);
    return warning('blocked', observed.busId, `${runtimeId} is ${describeActivity(activity)}`, fix);
  });
}

function queueFindings(site: Site, agent: Surveyed): Finding[] {
  const { busId } = agent.observed;
  const resume = agent.turns.resumable.map((runtimeId) => commandFor(site, 'queue', 'resume', runtimeId));
  return problemsOfTurns(agent).map(({ code, message }) =>
    code === 'unreadable-prompts'
      ? fault(code, busId, message, shellCommand('ls', '-laR', promptsFolder(site, busId)))
      : warning(
          code,
          busId,
          message,
          code === 'schedule-failed' ? commandFor(site, 'agent', 'show', busId) : resume.join(' && '),
        ),
  );
}

function budgetFindings(site: Site, { observed, limitProblems, tasks }: Surveyed): Finding[] {
  const { busId } = observed;
  const show = commandFor(site, 'agent', 'show', busId);
  return limitProblems.flatMap(({ code, message }) => {
    // A hold that has come about is reported already.
    if (tasks.some(({ hold }) => hold?.code === code)) return [];
    if (code === 'over-budget') return warning(code, busId, message, show);
    return code === 'unmeasurable-budget' || code === 'budget-not-enforced'
      ? fault(code, busId, message, show)
      : [];
  });
}
