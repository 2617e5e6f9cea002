import { messageOf } from '../../base/errors.js';
import { shellCommand } from '../../base/text.js';
import type { Site } from '../../catalog/paths.js';
import { commandFor } from '../../catalog/site.js';
import type { ObservedAgent } from '../../runtime/observe/observation.js';
import { fixForHook, isWrittenByUp } from '../../supervisor/launch/hook-gate.js';
import { renderSubject } from '../../supervisor/launch/rendering.js';
import { listReplaced } from '../../supervisor/launch/replaced-files.js';
import { findHooks, hookProblem } from '../../supervisor/render/hooks.js';
import { type NamedHook, renderedHooks } from '../plugins/hook-warnings.js';
import { taskRows } from '../status/task-rows.js';
import { fault, type Finding, fixForPlugins, warning } from './findings.js';

/** The copies that render kept. Its own warning is easily missed in an unattended supervisor's output. */
export function replacedFindings(site: Site): Finding[] {
  return listReplaced(site).map(({ busId, copy }) => {
    const message = `render dropped what tenure did not write; take what you need from ${copy}`;
    return warning('dropped-entries', busId, message, shellCommand('rm', copy));
  });
}

/** The hooks that cannot run, of an agent that runs or is about to. */
export function hookFindings(observed: ObservedAgent): Finding[] {
  const { site, busId, specStatus } = observed;
  if (specStatus.kind !== 'valid' || specStatus.agent.desiredState !== 'running') return [];
  const { agent, path } = specStatus;
  if (agent.render.length === 0 || observed.unknown !== null || observed.foreign !== null) return [];
  const isLive = observed.launches.some(({ state }) => state === 'running');
  // Its hold is reported already.
  if (!isLive && taskRows(observed).some(({ hold }) => hold)) return [];
  try {
    const rendered = renderedHooks(site, busId);
    // Once it has been rendered, the supervisor's `$ST_HOOKS` is known, and this process's does not count.
    // Nor does a path with a variable left in it, which only the supervisor may have.
    const declared = findHooks(renderSubject(site, agent, path)).filter(
      (hook) =>
        hook.plugin !== null ||
        (!rendered && !(hook.isInherited && hook.path.includes('$')) && !isWrittenByUp(site, hook)),
    );
    const broken = new Map<string, NamedHook>();
    for (const hook of [...(isLive ? (rendered ?? []) : []), ...declared]) {
      const problem = hookProblem(hook);
      if (problem) broken.set(`its hook ${hook.path} ${problem}`, hook);
    }
    return [...broken].map(([message, hook]) =>
      fault('missing-hook', busId, message, fixForPlugins(site, agent) || fixForHook(site, hook)),
    );
  } catch (error) {
    return [
      fault('io', busId, `its hooks cannot be checked: ${messageOf(error)}`, commandFor(site, 'doctor')),
    ];
  }
}
