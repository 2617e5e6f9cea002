import { toSpecIssue } from '../../catalog/issue.js';
import { refuseErrors } from '../../operations/lifecycle/admission.js';
import { refusalOf } from '../../operations/teams/admission.js';
import { type OwnerProblem, ownerProblem, type Standing, standingOfSpec } from '../../spec/tree.js';
import type { Agent } from '../../spec/types.js';
import type { Nomad } from '../nomad/http.js';
import { type AgentRecord, type Entry, isTiedTo } from '../store/entry.js';
import { agentPath } from '../store/names.js';
import { readDeclared, updateEntry } from '../store/store.js';

/*
 * No write covers two variables. So an agent that is to get an owner is first marked as `joining`, then its owners are
 * read, and only then its spec is written, by compare-and-swap. A retirement writes first and lists second. So either
 * the publisher sees that the owner is retired, or the retirement sees the mark, and takes it away.
 */

/** With `tie`, the agent has this owner already, and a later agent of that name will not do. */
export async function readOwners(
  nomad: Nomad,
  { busId, owner }: Agent,
  tie: AgentRecord['owner'],
): Promise<{ owner: Entry | undefined; problem: OwnerProblem | undefined }> {
  if (!owner) return { owner: undefined, problem: undefined };
  const [entries, standings] = [new Map<string, Entry>(), new Map<string, Standing>()];
  for (
    let name: string | undefined = owner.text;
    name !== undefined && name !== busId && !entries.has(name);
  ) {
    const entry: Entry | undefined = await readDeclared(nomad, name);
    if (!entry || (tie?.busId === name && !isTiedTo(tie, entry))) break;
    const { agent, record } = entry;
    entries.set(name, entry);
    // The mark counts, so that two publishers cannot close a circle between them.
    standings.set(name, standingOfSpec(agent, record.joining ?? record.owner?.busId));
    tie = record.owner;
    name = standings.get(name)?.owner;
  }
  return {
    owner: entries.get(owner.text),
    problem: ownerProblem({ busId, owner: owner.text }, (id) => standings.get(id)),
  };
}

/** Throws unless the agent may have its owner, whom it gives. */
export async function admitOwner(
  nomad: Nomad,
  before: Entry | undefined,
  agent: Agent,
): Promise<Entry | undefined> {
  const isTied = !!agent.owner && before?.record.owner?.busId === agent.owner.text;
  const { owner, problem } = await readOwners(nomad, agent, isTied ? before?.record.owner : undefined);
  refuseErrors(
    refusalOf(agent, before?.agent, problem).map((one) =>
      toSpecIssue(agentPath(agent.busId), agent.busId, one),
    ),
  );
  return owner;
}

/** For an agent that is marked. Gives what its record is to say of its owner. */
export async function tieToOwner(
  nomad: Nomad,
  before: Entry | undefined,
  agent: Agent,
): Promise<AgentRecord['owner']> {
  const owner = await admitOwner(nomad, before, agent);
  if (!owner) return null;
  // Only such an agent's retirement reads all the others.
  if (owner.record.isOwner && owner.key) return { busId: owner.busId, keyId: owner.key.id };
  await updateEntry(nomad, owner, { isOwner: true });
  return tieToOwner(nomad, before, agent);
}
