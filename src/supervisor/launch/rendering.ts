import { dirname } from 'node:path';
import { messageOf } from '../../base/errors.js';
import { remembered } from '../../base/memory.js';
import { type Declarations, describeIssue } from '../../catalog/declarations.js';
import type { Site } from '../../catalog/paths.js';
import type { GateHold } from '../../runtime/observe/hold.js';
import type { Agent } from '../../spec/types.js';
import { applyRender } from '../render/apply.js';
import { findHooks } from '../render/hooks.js';
import type { Sources } from '../render/operands.js';
import { planRender, type RenderVerdict } from '../render/plan.js';
import type { RenderProblem, RenderSubject } from '../render/types.js';
import type { GateContext } from './context.js';
import { agentEnvironment, lacksVariableIn, workspaceOf } from './environment.js';
import {
  forgetLeftEntries,
  type LeftEntries,
  noteRender,
  noteRendered,
  readLeftEntries,
  readOwnContent,
} from './footprinting.js';
import { holdForHooks, isWrittenByUp } from './hook-gate.js';
import { keepReplaced } from './replaced-files.js';

/** Told of each file that a render wrote, and of each warning. */

/** What all the renders that go by one read of the catalog share. */
interface Pass {
  /** Every running agent of the host has a claim on the files that it renders, selected or not. */
  claimants: RenderSubject[];
  swept: Set<string>;
  left: LeftEntries;
}

const passes = new WeakMap<Declarations, Pass>();

export function renderSubject(site: Site, agent: Agent, specPath: string): RenderSubject {
  const specFolder = dirname(specPath);
  const environment = agentEnvironment(site, agent, specPath);
  const workspace = workspaceOf(agent, specPath, environment);
  return { agent, catalogRoot: site.catalog, specFolder, workspace, environment };
}

function passOf(site: Site, declarations: Declarations): Pass {
  return remembered(passes, declarations, () => ({
    claimants: declarations.all.flatMap(({ agent, file }) =>
      agent?.host === site.host && agent.desiredState === 'running' && agent.render.length > 0
        ? [renderSubject(site, agent, file.path)]
        : [],
    ),
    swept: new Set(),
    left: readLeftEntries(site, (busId) => declarations.byBusId.has(busId)),
  }));
}

/** Works out an agent's render, and writes nothing. */
export function checkRender(
  site: Site,
  declarations: Declarations,
  agent: Agent,
  specPath: string,
): Promise<RenderVerdict> {
  const { claimants, left } = passOf(site, declarations);
  const subject = { ...renderSubject(site, agent, specPath), ...readOwnContent(site, agent, left) };
  return planRender(subject, claimants);
}

/** Renders an agent's workspace, all or nothing. Without a listener, it only checks. */
export async function renderWorkspace(
  context: GateContext,
): Promise<{ sources: Sources } | { hold: GateHold }> {
  const { site, declarations, onRender } = context;
  const { agent, path: specPath } = context.specStatus;
  if (agent.render.length === 0) return { sources: new Map() };
  const verdict = await checkRender(site, declarations, agent, specPath);
  const subject = renderSubject(site, agent, specPath);
  if (!verdict.ok) {
    const message = verdict.problems.map(({ at, message }) => describeIssue(specPath, { ...at, message }));
    const lacksVariable = verdict.problems.some((problem) => isForLackOfVariable(problem, subject));
    const code = verdict.problems[0]?.code ?? 'render-error';
    return { hold: { code, message: message.join(' '), lacksVariable } };
  }
  const { sources } = verdict;
  const hooks = findHooks(subject, sources);
  const needed = onRender ? hooks : hooks.filter((hook) => !isWrittenByUp(site, hook));
  const hold = holdForHooks(site, specPath, needed);
  if (hold) return { hold };
  if (onRender === null) return { sources };
  try {
    const { outputs } = verdict.plan;
    noteRender(site, agent, outputs);
    const { written, warnings, ownEntries } = applyRender(verdict.plan, {
      keepCopy: (path, bytes) => keepReplaced(site, agent.busId, path, bytes),
      swept: passOf(site, declarations).swept,
    });
    noteRendered(site, agent, ownEntries, hooks);
    forgetLeftEntries(site, passOf(site, declarations).left, outputs);
    for (const path of written) onRender('rendered', path);
    for (const warning of warnings) onRender('note', warning);
    return { sources };
  } catch (error) {
    return { hold: { code: 'render-error', message: messageOf(error) } };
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
