import { dirname } from 'node:path';
import { messageOf } from '../base/errors.js';
import type { Declarations } from '../catalog/declarations.js';
import type { Site } from '../catalog/paths.js';
import type { Agent } from '../spec/types.js';
import { applyRender, planRender, type RenderSubject, type RenderVerdict } from '../workspace/render.js';
import { baseEnvironment, withDeclared, workspaceOf } from './environment.js';
import { noteRender } from './footprinting.js';
import type { Outcome } from './report.js';
import type { Hold } from './steps.js';

const subjectsByLook = new WeakMap<Declarations, RenderSubject[]>();

export function renderSubject(site: Site, agent: Agent, specPath: string): RenderSubject {
  const specFolder = dirname(specPath);
  const environment = withDeclared(baseEnvironment(site, agent, specPath), agent.env);
  const workspace = workspaceOf(agent, specPath, environment);
  return { agent, catalogRoot: site.catalog, specFolder, workspace, environment };
}

/** Every running agent of the host has a claim on the files that it renders, selected or not. */
function claimants(site: Site, declarations: Declarations): RenderSubject[] {
  let subjects = subjectsByLook.get(declarations);
  if (subjects === undefined) {
    subjects = declarations.all.flatMap(({ agent, file }) =>
      agent?.desiredState === 'running' && agent.render.length > 0
        ? [renderSubject(site, agent, file.path)]
        : [],
    );
    subjectsByLook.set(declarations, subjects);
  }
  return subjects.filter(({ agent }) => agent.host === site.host);
}

/** Works out an agent's render, and writes nothing. */
export function checkRender(
  site: Site,
  declarations: Declarations,
  agent: Agent,
  specPath: string,
): Promise<RenderVerdict> {
  const others = claimants(site, declarations).filter((other) => other.agent.busId !== agent.busId);
  return planRender(renderSubject(site, agent, specPath), others);
}

/** Renders an agent's workspace, all or nothing. Without an `outcome` to report to, it only checks. */
export async function renderWorkspace(
  site: Site,
  declarations: Declarations,
  agent: Agent,
  specPath: string,
  outcome: Outcome | null,
): Promise<Hold | undefined> {
  if (agent.render.length === 0) return undefined;
  const verdict = await checkRender(site, declarations, agent, specPath);
  if (!verdict.ok) {
    const message = verdict.problems.map(
      ({ at, message }) => `${specPath}:${at.line}:${at.column}: ${message}`,
    );
    return { code: verdict.problems[0]?.code ?? 'render-error', message: message.join(' ') };
  }
  if (outcome === null) return undefined;
  try {
    noteRender(site, agent, verdict.plan.outputs);
    const { written, warnings } = applyRender(verdict.plan);
    for (const path of written) outcome.did('rendered', null, path);
    for (const warning of warnings) outcome.did('note', null, warning);
    return undefined;
  } catch (error) {
    return { code: 'render-error', message: messageOf(error) };
  }
}
