import { lstatIfPresent } from '../base/files.js';
import { type OwnerProblem, ownerProblem, ownersAbove, type Standing, standingOfSpec } from '../spec/tree.js';
import type { Agent, Owner } from '../spec/types.js';
import { hostPath, type Site } from './paths.js';

export interface SpecVersion {
  path: string;
  sha256: string | null;
}

/** What this needs of a catalog's declarations. */
interface Specs {
  site: Site;
  byBusId: ReadonlyMap<string, { agent: Agent | null; owner?: string | undefined; file: SpecVersion }[]>;
}

function standingIn({ byBusId }: Specs, busId: string): Standing | undefined {
  const [first, second] = byBusId.get(busId) ?? [];
  return first && standingOfSpec(second ? null : first.agent, first.owner);
}

export function ownerProblemIn(declarations: Specs, { busId, host, owner }: Agent): OwnerProblem | undefined {
  // On a cluster's node, a catalog holds one agent. The cluster's writers see to its tree.
  if (!owner || lstatIfPresent(hostPath({ ...declarations.site, host }, 'cluster.json'))) return undefined;
  return ownerProblem({ busId, owner: owner.text }, (other) => standingIn(declarations, other));
}

/** The agents above it that have a valid spec, the nearest first. */
export function agentsAbove({ byBusId }: Specs, { busId, owner }: Agent): Agent[] {
  return ownersAbove(busId, (id) => (id === busId ? owner?.text : byBusId.get(id)?.[0]?.owner)).flatMap(
    (id) => (id === busId ? [] : (byBusId.get(id)?.[0]?.agent ?? [])),
  );
}

/** Adds what follows from the specs of its owners. An agent is retired as soon as one of them is, whoever wrote that. */
export function withLineage(declarations: Specs, declared: Agent): { agent: Agent; retiredBy?: SpecVersion } {
  const problem = ownerProblemIn(declarations, declared);
  const owners = agentsAbove(declarations, declared).map(({ busId, host, budget }): Owner => ({
    busId,
    host,
    ...(budget && { budget }),
  }));
  const agent: Agent = { ...declared, owners };
  if (!problem || agent.desiredState === 'retired') return { agent };
  if (problem.kind !== 'retired') return { agent: { ...agent, ownerProblem: problem.message } };
  const { path = '', sha256 = null } = declarations.byBusId.get(problem.busId)?.[0]?.file ?? {};
  return {
    agent: { ...agent, desiredState: 'retired', desiredStateReason: problem.message },
    retiredBy: { path, sha256 },
  };
}
