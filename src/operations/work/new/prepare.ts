import { TenureError } from '../../../base/errors.js';
import { realPathIfPresent } from '../../../base/files.js';
import { sha256 } from '../../../base/hash.js';
import { orAborted } from '../../../base/time.js';
import type { Declarations } from '../../../catalog/declarations.js';
import { refuseHalfApplied } from '../../../catalog/half-applied.js';
import { toSpecIssue } from '../../../catalog/issue.js';
import { refuseRootInUsersCatalog } from '../../../catalog/owner.js';
import { canonicalSpecPath, type Site } from '../../../catalog/paths.js';
import { checkHost, commandFor, openSite } from '../../../catalog/site.js';
import { digestOnDisk } from '../../../catalog/spec-file.js';
import { readWorktree } from '../../../catalog/worktrees.js';
import { discover, SpecReader } from '../../../runtime/observe/discover.js';
import { judgeStamp, stampError } from '../../../runtime/observe/stamp.js';
import { callingAgent, refuseToSuperviseFromInside } from '../../../runtime/observe/start-up.js';
import { findSupervisor, type Supervisor } from '../../../runtime/observe/supervisor-claim.js';
import { kdlNode } from '../../../spec/kdl/write.js';
import { nameProblem } from '../../../spec/names.js';
import { whyNeverAsleep } from '../../../supervisor/sleep/evidence.js';
import { findSource, realPlace } from '../../../supervisor/worktree/repository.js';
import { collisions, refuseErrors } from '../../lifecycle/admission.js';
import type { Context } from '../../table/operation.js';
import { ownerIssues, refuseIfTreeIsFull } from '../../teams/admission.js';
import { isInsideAgent } from '../../turns/answer.js';
import { refuseCommands } from '../../../supervisor/queueing.js';
import { checkText } from '../../turns/prompt.js';
import { planWorktree, type WorktreePlan } from '../worktree-plan.js';
import { readApproved, requireApproval } from './approval.js';
import { beginningOf, type Commission, refuseOwnersFiles } from './commission.js';
import { type Composed, composeSpec } from './compose.js';
import type { NewInput } from './input.js';
import { overlay } from './overlay.js';
import {
  codingAgentOnPath,
  namesProgram,
  refuseMissingProgram,
  ownPath,
  withPath,
  withProgram,
} from './program.js';
import { PROJECT_FILE_NAME, readProjectFile, templateIn } from './project-file.js';

const SLEEP_AFTER = kdlNode('sleep-after', ['30m']);

export interface Prepared extends Composed {
  plan: WorktreePlan;
}

/** Works out the agent, and throws whatever can be refused. It makes nothing but the note of a yes. */
export async function prepare(input: NewInput, context: Context, commission?: Commission): Promise<Prepared> {
  const { name: identity, task, template } = input;
  const problem = nameProblem(identity);
  if (problem !== undefined)
    throw new TenureError('usage', `The name ${JSON.stringify(identity)} ${problem}.`);
  if (task !== undefined) checkText(task);
  const host = checkHost(context.site.host);
  const hasCatalog = realPathIfPresent(context.site.catalog) !== undefined;
  const site = hasCatalog ? openSite(context.site) : context.site;
  const declarations = hasCatalog ? await discover(site) : undefined;
  const caller = declarations && callingAgent(site, declarations);
  const { folder, from } = commission ?? originOf(site, caller, input.from);
  const plan = await planWorktree({ folder, identity, branch: identity, from }, context);
  const file = commission ? readApproved(plan, context) : readProjectFile(plan.source);
  if (input.trust && !file && isInsideAgent(context))
    throw new TenureError('denied', 'An agent cannot give trust; leave out --trust.');

  let nodes = overlay(
    // Else each helper could start more.
    (file?.defaults ?? []).filter(({ name }) => !commission || name !== 'delegate'),
    template === undefined ? [] : templateIn(file, template, plan.source),
  );
  if (input.argv?.length) nodes = withProgram(nodes, input.argv);
  else if (commission && !namesProgram(nodes))
    throw new TenureError(
      'invalid-spec',
      `The template ${template} names no program. Ask a person to give it an argv.`,
    );
  else if (!namesProgram(nodes))
    nodes = withProgram(nodes, [
      await orAborted(codingAgentOnPath(context.environment.PATH, input.choose), context.signal),
    ]);
  nodes = withPath(nodes, commission ? commission.searchPath : ownPath(site, context.environment.PATH));
  const owner = commission?.owner ?? (input.outlive ? undefined : caller);
  const [label, isTrusted] = [file?.path ?? PROJECT_FILE_NAME, !!file || !!input.trust];
  const profiles = await new SpecReader(site).readProfiles();
  const parts = { identity, host, owner, plan, task, nodes, label, isTrusted, profiles };
  let composed = await composeSpec(parts);
  if (!whyNeverAsleep(composed.mainTask) && !nodes.some(({ name }) => name === SLEEP_AFTER.name))
    composed = await composeSpec({ ...parts, nodes: [...nodes, SLEEP_AFTER] });
  const { agent, mainTask } = composed;
  if (mainTask.kind !== 'pty' && (task !== undefined || input.wait))
    throw new TenureError(
      'usage',
      `${label} makes the agent an exec task, which has no terminal to take a task.`,
    );
  if (task !== undefined) refuseCommands(mainTask, task);

  if (commission) refuseOwnersFiles(commission, agent);

  const supervisor = declarations && checkCatalog(declarations, composed);
  // Before the next check, which reads the env files that it names.
  if (file && !commission) await requireApproval(file, plan.repository, input, context);
  refuseMissingProgram(site, agent, mainTask, plan, supervisor);
  return { ...composed, plan };
}

/** In its own worktree, an agent starts others where it began itself, since that worktree and its branch go with it. */
function originOf(
  site: Site,
  caller: string | undefined,
  from: string | undefined,
): Pick<Commission, 'folder' | 'from'> {
  const own = caller === undefined || from !== undefined ? undefined : readWorktree(site, caller);
  return own && findSource(process.cwd()) === realPlace(own.path)
    ? beginningOf(own)
    : { folder: process.cwd(), from };
}

/** Gives the supervisor, if one runs. */
function checkCatalog(declarations: Declarations, composed: Composed): Supervisor | undefined {
  const [{ site }, { agent }] = [declarations, composed];
  refuseRootInUsersCatalog(site.catalog);
  refuseHalfApplied(site.catalog);
  const verdict = judgeStamp(site);
  if (verdict.kind !== 'local' && verdict.kind !== 'unstamped') throw stampError(verdict);
  isPublished(site, composed);
  const clashes = collisions(declarations, agent, canonicalSpecPath(site.catalog, site.host, agent.identity));
  const refusals = [...clashes, ...ownerIssues(declarations, agent, undefined)];
  refuseErrors(refusals.map((one) => toSpecIssue('<spec>', agent.busId, one)));
  refuseIfTreeIsFull(declarations, agent);
  const supervisor = findSupervisor(site);
  if (supervisor) refuseNarrowSupervisor(supervisor, agent.busId);
  else refuseToSuperviseFromInside(site, declarations);
  return supervisor;
}

/** Whether this very spec is in its seat. Throws if another is. */
export function isPublished(site: Site, { agent, spec }: Composed): boolean {
  const digest = digestOnDisk(canonicalSpecPath(site.catalog, site.host, agent.identity));
  if (digest !== null && digest !== sha256(spec)) throw nameTaken(site, agent.identity);
  return digest !== null;
}

export function nameTaken(site: Site, identity: string): TenureError {
  return new TenureError(
    'already-exists',
    `There is an agent ${identity} already, with another task or spec. To give it a task: ${commandFor(site, 'prompt', identity, 'TEXT')}. To start anew, choose another name, or first: ${commandFor(site, 'rm', identity)}`,
  );
}

/** A host has only one supervisor, so no other can be started beside it. */
export function refuseNarrowSupervisor({ pid, selection }: Supervisor, busId: string): void {
  if ((selection.busId ?? busId) === busId && selection.runtimeId === undefined) return;
  throw new TenureError(
    'supervisor-running',
    `The supervisor, pid ${pid}, serves only ${selection.runtimeId ?? selection.busId}. End it, which disturbs no task, and run this again: kill ${pid}`,
  );
}
