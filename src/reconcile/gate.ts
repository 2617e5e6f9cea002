import fs from 'node:fs';
import { dirname } from 'node:path';
import type { LaunchOrder } from '../backends/keeper/protocol.js';
import { messageOf, tolerate } from '../base/errors.js';
import type { Declarations, Standing } from '../catalog/declarations.js';
import type { Site } from '../catalog/paths.js';
import { newLaunchTag } from '../process/tags.js';
import { type Environment, expand, expandPath, unsetRequired } from '../spec/expand.js';
import type { Task } from '../spec/types.js';
import { baseEnvironment, taskEnvironment, withDeclared } from './environment.js';
import { fingerprint } from './fingerprint.js';
import { renderWorkspace } from './rendering.js';
import type { Outcome } from './report.js';
import type { Hold } from './steps.js';

export type ValidStanding = Extract<Standing, { kind: 'valid' }>;
export type GateVerdict = { order: LaunchOrder } | { hold: Hold };

export interface GateContext {
  site: Site;
  declarations: Declarations;
  standing: ValidStanding;
  /** Null for a dry run, which writes nothing. */
  outcome: Outcome | null;
}

/** Turns the tasks of one agent that are due into orders for a keeper, or says what each lacks. */
export async function passGate(context: GateContext, tasks: Task[]): Promise<GateVerdict[]> {
  const { site, standing } = context;
  const base = baseEnvironment(site, standing.agent, standing.path);
  // First, since render may create a task's working folder.
  const hold = await prepareAgent(context);
  return tasks.map((task) => (hold ? { hold } : orderFor(site, standing, task, base)));
}

/** What all of an agent's tasks need before any is launched. */
export async function prepareAgent({
  site,
  declarations,
  standing,
  outcome,
}: GateContext): Promise<Hold | undefined> {
  if (standing.agent.plugins.length > 0)
    return { code: 'not-installed', message: 'plugins are not supported yet' };
  return renderWorkspace(site, declarations, standing.agent, standing.path, outcome);
}

function orderFor(site: Site, standing: ValidStanding, task: Task, base: Environment): GateVerdict {
  const { agent, path: specPath, sha256: specSha256 } = standing;
  const specFolder = dirname(specPath);
  const environment = taskEnvironment(base, agent, task);
  const written = task.program && 'argv' in task.program ? task.program.argv : [];
  const place = task.cwd ?? agent.workspace;

  const expanded = [...written, ...[...task.env, ...task.tags].map(([, value]) => value), place?.text ?? ''];
  const [unset] = expanded.flatMap((text) => unsetRequired(text, environment));
  if (unset !== undefined)
    return {
      hold: { code: 'unset-variable', message: `$${unset} is not set; add its plugin to ${specPath}` },
    };

  const placeEnvironment = task.cwd ? environment : withDeclared(base, agent.env);
  const cwd = place ? expandPath(place.text, placeEnvironment, specFolder) : specFolder;
  const problem = folderProblem(cwd);
  if (problem !== undefined) return { hold: { code: 'bad-path', message: `its working folder ${problem}` } };

  const { program, runtimeId, stopGraceMs, logLimitBytes } = task;
  return {
    order: {
      runtimeId,
      tag: newLaunchTag(site.catalog, agent.busId),
      claim: {
        agent: agent.busId,
        task: task.name,
        fingerprint: fingerprint(agent, task),
        plugins: [],
        cwd,
        stopGraceMs,
        logLimitBytes,
      },
      argv:
        program && 'command' in program
          ? ['/bin/sh', '-c', program.command]
          : written.map((word) => expand(word, environment)),
      environment: [...environment.set('PWD', cwd)],
      fence: { specPath, specSha256, links: [] },
    },
  };
}

/** Why `path` cannot serve as a folder, starting with the path. */
export function folderProblem(path: string): string | undefined {
  try {
    const stat = tolerate(['ENOENT', 'ENOTDIR'], () => fs.statSync(path));
    if (stat === undefined) return `${path} does not exist; create it or mend the spec`;
    return stat.isDirectory() ? undefined : `${path} is not a folder`;
  } catch (error) {
    return `${path} cannot be read: ${messageOf(error)}`;
  }
}
