import pLimit from 'p-limit';
import { TenureError } from '../../base/errors.js';
import { sha256 } from '../../base/hash.js';
import type { Body } from '../../base/result.js';
import { toSpecIssue } from '../../catalog/issue.js';
import { checkHost } from '../../catalog/site.js';
import { type ApplyInput, readOrder } from '../../operations/apply/order.js';
import type { PruneOptions } from '../../operations/apply/prune.js';
import {
  type ApplyResult,
  type ApplyRow,
  failedRow,
  toApplied,
  withNote,
} from '../../operations/apply/result.js';
import { pruneOutcome, type Rules } from '../../operations/apply/rules.js';
import { refuseErrors } from '../../operations/lifecycle/admission.js';
import type { WaitContext } from '../../operations/lifecycle/fields.js';
import { refusalOf } from '../../operations/teams/admission.js';
import { agentId } from '../../spec/place.js';
import { inTreeOrder, ownerProblem, type Standing, standingOfSpec } from '../../spec/tree.js';
import type { Agent } from '../../spec/types.js';
import type { Nomad } from '../nomad/http.js';
import { refuseOldCluster } from '../nomad/version.js';
import { readEntries } from '../placement/overview.js';
import { settle } from '../placement/settle.js';
import type { Entry } from '../store/entry.js';
import { readDeclared, updateEntry } from '../store/store.js';
import { admitToCluster, areRelated, refuseSharedIds, toContent } from './admission.js';
import { type Candidate, planPrune, planPublish, standingOf, withDiff } from './apply-plan.js';
import { declare, readForWriting } from './declare.js';
import { withState } from './edit-state.js';
import { nodeFor, retireOwned } from './publish.js';
import { awaitEnd, endRetired } from './retire.js';
import { retireBelow } from './tree.js';
import { unpublishAgent } from './unpublish.js';

const AGENTS_AT_ONCE = 16;

export async function apply(
  nomad: Nomad,
  input: ApplyInput,
  context: WaitContext,
): Promise<Body<ApplyResult>> {
  const order = await readOrder(input, { host: checkHost(context.site.host) });
  const { set, prune, wanted } = order;
  const candidates = wanted.map((one) => ({
    agent: one.agent,
    content: toContent(one),
    sha256: one.spec.sha256,
    label: one.file.path,
  }));
  const warnings = candidates.flatMap(({ agent, content, label }) => admitToCluster(agent, content, label));

  const { entries, remnants } = await readEntries(nomad);
  // It may be one of the set's.
  if (prune && remnants[0]) throw new TenureError('io', remnants[0].notice.message);
  const found = new Map(entries.flatMap((entry) => (entry.record.isRemoved ? [] : [[entry.busId, entry]])));
  const named = new Set(wanted.map(({ agent }) => agent.busId));
  const dropped = entries.filter(({ busId, record }) => record.set?.name === set && !named.has(busId));
  const declared = dropped.flatMap(({ record }) =>
    record.isRemoved ? [] : agentId(record.host, record.identity),
  );
  const notes = await order.checkDropped(declared);
  const all: Agent[] = [
    ...wanted.map(({ agent }) => agent),
    ...[...found.values()].flatMap(({ busId, agent }) => (named.has(busId) ? [] : (agent ?? []))),
  ];
  for (const { agent, label } of candidates)
    refuseSharedIds(
      agent,
      all.filter(({ busId }) => areRelated(busId, agent.busId)),
      label,
    );

  if (wanted.some(({ agent }) => !found.has(agent.busId))) await refuseOldCluster(nomad);
  refuseBadOwners(candidates, found, prune ? dropped : []);

  const limit = pLimit(AGENTS_AT_ONCE);
  const options = { ...input, ...context.events };
  // Prunes go first, since they make room.
  const pruned = input.dryRun
    ? dropped.map((before) => withDiff(planPrune(order, before), before.record, before, undefined))
    : await byLevel(dropped, 'leaves', (before) => limit(() => pruneOne(nomad, order, before, options)));
  const published = await byLevel(candidates, 'owners', (one) =>
    limit(() => {
      if (!input.dryRun) return publishOne(nomad, order, one);
      const before = found.get(one.agent.busId);
      return withDiff(planPublish(order, one, before), one.agent, before, one.content);
    }),
  );
  const rows = [...pruned.map((row) => withNote(row, notes)), ...published];
  return toApplied(input, rows, [...order.warnings, ...warnings]);
}

/** Before anything is written. Each write checks its own owner again. */
function refuseBadOwners(
  candidates: (Candidate & { label: string })[],
  found: Map<string, Entry>,
  pruned: Entry[],
): void {
  const later = new Map([...found].map(([busId, { agent }]) => [busId, agent]));
  for (const { busId } of pruned) later.delete(busId);
  for (const { agent } of candidates) later.set(agent.busId, agent);
  const standingIn = (busId: string): Standing | undefined =>
    later.has(busId) ? standingOfSpec(later.get(busId)) : undefined;
  refuseErrors(
    candidates.flatMap(({ agent, label }) => {
      const { busId, owner } = agent;
      const problem = owner && ownerProblem({ busId, owner: owner.text }, standingIn);
      return refusalOf(agent, found.get(busId)?.agent, problem).map((one) => toSpecIssue(label, busId, one));
    }),
  );
}

/** All of one level of their trees at once. */
async function byLevel<Item extends { agent: Agent | null }>(
  items: Item[],
  first: 'owners' | 'leaves',
  work: (item: Item) => Promise<ApplyRow>,
): Promise<ApplyRow[]> {
  const placed = inTreeOrder(items, ({ agent }) => ({
    busId: agent?.busId ?? '',
    owner: agent?.owner?.text,
  }));
  const depths = [...new Set(placed.map(({ depth }) => depth))].sort((a, b) =>
    first === 'owners' ? a - b : b - a,
  );
  const rows: ApplyRow[] = [];
  for (const level of depths)
    rows.push(
      ...(await Promise.all(placed.flatMap(({ item, depth }) => (depth === level ? work(item) : [])))),
    );
  return rows;
}

async function publishOne(nomad: Nomad, rules: Rules, candidate: Candidate): Promise<ApplyRow> {
  const { agent, content } = candidate;
  let done = standingOf(agent.busId, undefined).row;
  try {
    for (;;) {
      const before = await readForWriting(nomad, agent.busId);
      const { action, row } = planPublish(rules, candidate, before);
      if (action === 'none') return row;
      done = standingOf(agent.busId, before).row;
      const set = { name: rules.set, sha256: candidate.sha256 };
      if (action === 'write' && !(await declare(nomad, before, agent, content, { set }))) continue;
      done = row;
      if (agent.desiredState === 'retired') await retireOwned(nomad, agent.busId);
      return { ...row, node: await nodeFor(nomad, agent.busId, {}, true) };
    }
  } catch (error) {
    return failedRow(done, error);
  }
}

async function pruneOne(nomad: Nomad, rules: Rules, first: Entry, options: PruneOptions): Promise<ApplyRow> {
  const { busId } = first;
  let done = standingOf(busId, first).row;
  try {
    for (;;) {
      const before = await readDeclared(nomad, busId);
      // An unpublish has committed, and may have left its job.
      if (!before) return (await settle(nomad, busId), { ...done, afterSha256: null });
      const { action, row } = planPrune(rules, before);
      if (action === 'none') return row;
      const spec =
        before.agent?.desiredState === 'retired'
          ? before.spec
          : withState(before, { state: 'retired', reason: null });
      const set = { name: rules.set, sha256: sha256(spec) };
      if (spec !== before.spec && !(await updateEntry(nomad, before, { set }, { ...before, spec }))) continue;
      done = { ...row, afterSha256: set.sha256 };

      const agents = await retireBelow(nomad, before, (one, edit) =>
        endRetired(nomad, one, edit, { ...options, unpublish: true }),
      );
      if (agents.length > 0) done.agents = agents;
      const ended = await awaitEnd(nomad, before, { sha256: set.sha256, changed: true }, options);
      if ('message' in ended) return { ...done, ...pruneOutcome(ended) };
      const answer = await unpublishAgent(nomad, busId, set.sha256, options, before);
      return { ...done, ...pruneOutcome(answer) };
    }
  } catch (error) {
    return failedRow(done, error);
  }
}
