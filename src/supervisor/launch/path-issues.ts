import { dirname } from 'node:path';
import type { Site } from '../../catalog/paths.js';
import { errorAt, warningAt } from '../../spec/diagnostics.js';
import { type Environment, expand, expandPath } from '../../spec/expand.js';
import type { Agent, Located, Diagnostic } from '../../spec/types.js';
import { baseEnvironment, taskEnvironment, withDeclared, workspaceOf } from './environment.js';
import { folderProblem } from './folder-problem.js';

/** The workspace and working folders that are missing. Outside the catalog only `site.host` can tell. */
export function pathIssues(site: Site, agent: Agent, specPath: string): Diagnostic[] {
  const hasPaths = agent.workspace !== null || agent.tasks.some((task) => task.cwd !== null);
  if (!hasPaths || agent.desiredState === 'retired') return [];
  const base = baseEnvironment(site, agent, specPath);

  const { workspace } = agent;
  const check = (label: string, declared: Located | null, environment: Environment): Diagnostic[] => {
    if (declared === null) return [];
    const path = expandPath(declared.text, environment, dirname(specPath));
    // The supervisor may have a variable that this process lacks.
    const isInside =
      `${path}/`.startsWith(`${site.catalog}/`) && !expand(declared.text, environment).startsWith('$');
    const problem = isInside || agent.host === site.host ? folderProblem(path) : undefined;
    if (problem === undefined) return [];
    return [(isInside ? errorAt : warningAt)(declared.at, `The ${label} ${problem}.`, 'bad-path')];
  };
  const shared = withDeclared(base, agent.env);
  // A clone or a worktree is made at the first launch, and brings the working folders in it.
  if ((workspace?.git || workspace?.worktree) && folderProblem(workspaceOf(agent, specPath, shared)))
    return workspace.worktree
      ? check('repository', { ...workspace, text: workspace.worktree.of }, shared)
      : [];
  return [
    ...check('workspace', workspace, shared),
    ...agent.tasks.flatMap((task) =>
      task.cwd ? check('cwd', task.cwd, taskEnvironment(base, agent, task)) : [],
    ),
  ];
}
