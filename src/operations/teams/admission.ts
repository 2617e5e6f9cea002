import { TenureError } from '../../base/errors.js';
import { plural } from '../../base/text.js';
import type { Declarations } from '../../catalog/declarations.js';
import { agentsAbove, ownerProblemIn } from '../../catalog/lineage.js';
import { errorAt } from '../../spec/diagnostics.js';
import type { OwnerProblem } from '../../spec/tree.js';
import type { Agent, Diagnostic } from '../../spec/types.js';
import { publishedBelow } from './members.js';

/** How many levels of agents may be started below one that a person has started. */
export const MOST_LEVELS = 3;

const FIXES: Record<OwnerProblem['kind'], string> = {
  missing: 'give the whole bus id of a published agent, or remove the node',
  retired: 'it can own nothing new',
  broken: 'mend that first',
  circle: 'remove one of those nodes',
};

/** What a writer has against `problem`. `before` is the agent's spec so far: one that is in a retired tree may stay in it. */
export function refusalOf(
  agent: Agent,
  before: Agent | null | undefined,
  problem: OwnerProblem | undefined,
): Diagnostic[] {
  const { owner, desiredState } = agent;
  if (!owner || !problem) return [];
  const isSameOwner = before?.owner?.text === owner.text;
  // Nothing may keep an agent from being retired.
  if (isSameOwner && desiredState === 'retired') return [];
  if (isSameOwner && problem.kind === 'retired' && before.desiredState !== 'retired') return [];
  return [
    errorAt(
      owner.at,
      `${agent.busId} cannot have this owner: ${problem.message}; ${FIXES[problem.kind]}.`,
      'bad-owner',
    ),
  ];
}

/** `declarations` are those under the writer lock. */
export function ownerIssues(
  declarations: Declarations,
  agent: Agent,
  before: Agent | null | undefined,
): Diagnostic[] {
  return refusalOf(agent, before, ownerProblemIn(declarations, agent));
}

export function refuseRetiredOwner(busId: string, problem: OwnerProblem | undefined): void {
  if (problem?.kind === 'retired')
    throw new TenureError('retired', `${busId} stays retired, since ${problem.message}.`);
}

/** For an agent that another starts. */
export function refuseIfTreeIsFull(declarations: Declarations, agent: Agent): void {
  const above = agentsAbove(declarations, agent);
  if (above.length > MOST_LEVELS)
    throw new TenureError(
      'denied',
      `${agent.owner?.text} is ${MOST_LEVELS} levels below ${above.at(-1)?.busId}, and so may start no agent.`,
    );
  for (const { busId, delegate } of above) {
    const others = publishedBelow(declarations, busId)
      .flat()
      .filter((member) => member.busId !== agent.busId);
    if (delegate && others.length >= delegate.max)
      throw new TenureError(
        'no-room',
        `${busId} may have ${plural(delegate.max, 'agent')} below it, and has ${others.map((one) => one.busId).join(', ')}. Remove one first.`,
      );
  }
}
