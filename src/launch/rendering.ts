import { dirname } from 'node:path';
import { messageOf } from '../base/errors.js';
import type { Declarations } from '../catalog/declarations.js';
import type { Site } from '../catalog/paths.js';
import type { GateHold } from '../observe/hold.js';
import type { Agent } from '../spec/types.js';
import { applyRender, planRender, type RenderSubject, type RenderVerdict } from '../workspace/render.js';
import type { RenderProblem } from '../workspace/types.js';
import { baseEnvironment, lacksVariableIn, withDeclared, workspaceOf } from './environment.js';
import { noteRender } from './footprinting.js';

/** Told of each file that a render wrote, and of each warning. */
export type RenderListener = (type: 'rendered' | 'note', message: string) => void;

const subjectsByRead = new WeakMap<Declarations, RenderSubject[]>();

export function renderSubject(site: Site, agent: Agent, specPath: string): RenderSubject {
  const specFolder = dirname(specPath);
  const environment = withDeclared(baseEnvironment(site, agent, specPath), agent.env);
  const workspace = workspaceOf(agent, specPath, environment);
  return { agent, catalogRoot: site.catalog, specFolder, workspace, environment };
}

/** Every running agent of the host has a claim on the files that it renders, selected or not. */
function claimants(site: Site, declarations: Declarations): RenderSubject[] {
  let subjects = subjectsByRead.get(declarations);
  if (subjects === undefined) {
    subjects = declarations.all.flatMap(({ agent, file }) =>
      agent?.desiredState === 'running' && agent.render.length > 0
        ? [renderSubject(site, agent, file.path)]
        : [],
    );
    subjectsByRead.set(declarations, subjects);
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

/** Renders an agent's workspace, all or nothing. Without a listener, it only checks. */
export async function renderWorkspace(
  site: Site,
  declarations: Declarations,
  agent: Agent,
  specPath: string,
  onRender: RenderListener | null,
): Promise<GateHold | undefined> {
  if (agent.render.length === 0) return undefined;
  const verdict = await checkRender(site, declarations, agent, specPath);
  if (!verdict.ok) {
    const message = verdict.problems.map(
      ({ at, message }) => `${specPath}:${at.line}:${at.column}: ${message}`,
    );
    const lacksVariable = verdict.problems.some((problem) =>
      isForLackOfVariable(problem, renderSubject(site, agent, specPath)),
    );
    return { code: verdict.problems[0]?.code ?? 'render-error', message: message.join(' '), lacksVariable };
  }
  if (onRender === null) return undefined;
  try {
    noteRender(site, agent, verdict.plan.outputs);
    const { written, warnings } = applyRender(verdict.plan);
    for (const path of written) onRender('rendered', path);
    for (const warning of warnings) onRender('note', warning);
    return undefined;
  } catch (error) {
    return { code: 'render-error', message: messageOf(error) };
  }
}

function isForLackOfVariable({ code, at }: RenderProblem, { agent, environment }: RenderSubject): boolean {
  const directive = agent.render.find((one) => one.at.line === at.line && one.at.column === at.column);
  const paths = [
    agent.workspace?.text ?? '',
    directive && 'source' in directive ? directive.source : '',
    directive && 'destination' in directive ? directive.destination : '',
  ];
  return code === 'unset-variable' || lacksVariableIn(paths, environment);
}
