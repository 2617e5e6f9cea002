import fs from 'node:fs';
import { dirname } from 'node:path';
import type { LaunchOrder } from '../backends/keeper/protocol.js';
import { messageOf, tolerate } from '../base/errors.js';
import type { Standing } from '../catalog/declarations.js';
import type { Site } from '../catalog/paths.js';
import { newLaunchTag } from '../process/tags.js';
import { type Environment, expand, expandPath, unsetRequired } from '../spec/expand.js';
import type { Task } from '../spec/types.js';
import { baseEnvironment, taskEnvironment, withDeclared } from './environment.js';
import { fingerprint } from './fingerprint.js';
import type { Hold } from './steps.js';

export type ValidStanding = Extract<Standing, { kind: 'valid' }>;
export type GateVerdict = { order: LaunchOrder } | { hold: Hold };

/** Turns the tasks of one agent that are due into orders for a keeper, or says what each lacks. */
export function passGate(site: Site, standing: ValidStanding, tasks: Task[]): GateVerdict[] {
  const { agent } = standing;
  if (agent.render.length > 0 || agent.plugins.length > 0)
    return tasks.map(() => ({
      hold: { code: 'not-runnable', message: 'render and plugin are not supported yet' },
    }));
  const base = baseEnvironment(site, agent, standing.path);
  return tasks.map((task) => orderFor(site, standing, task, base));
}

function orderFor(site: Site, standing: ValidStanding, task: Task, base: Environment): GateVerdict {
  const { agent, path: specPath, sha256: specSha256 } = standing;
  const specFolder = dirname(specPath);
  const environment = taskEnvironment(base, task);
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
