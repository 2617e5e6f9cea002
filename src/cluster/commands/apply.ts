import pLimit from 'p-limit';
import { TenureError } from '../../base/errors.js';
import { sha256 } from '../../base/hash.js';
import { asResult, toFailure } from '../../base/result.js';
import { compareText } from '../../base/text.js';
import { describeIssue } from '../../catalog/declarations.js';
import { toSpecIssue } from '../../catalog/issue.js';
import { selectedHost } from '../../catalog/site.js';
import { type ApplyOptions, readOrder } from '../../operations/apply/order.js';
import { type ApplyResult, type ApplyRow, failedRow, worstOf } from '../../operations/apply/result.js';
import { agentId } from '../../spec/place.js';
import type { Agent } from '../../spec/types.js';
import { adapterIssues } from '../../operations/validate/adapter-issues.js';
import type { Nomad } from '../nomad/http.js';
import { readEntries } from '../placement/overview.js';
import { settle } from '../placement/settle.js';
import type { Entry } from '../store/entry.js';
import { readDeclared, updateEntry } from '../store/store.js';
import { doubtsIn, unprovenOf } from './abandoned.js';
import { admitToCluster, areRelated, refuseSharedIds, toContent } from './admission.js';
import { type Candidate, diffOf, planPrune, planPublish, rowAsFound, type Rules } from './apply-plan.js';
import { connectOld } from './connect.js';
import { declare, readForWriting } from './declare.js';
import { nodeFor } from './publish.js';
import { awaitEnd } from './retire.js';
import { withState } from './state.js';
import { unpublishAgent } from './unpublish.js';

const AGENTS_AT_ONCE = 16;

export function apply(options: ApplyOptions): Promise<ApplyResult> {
  return asResult('tenure.apply.v1', async () => {
    const { set, dryRun = false, prune = false } = options;
    const nomad = connectOld(options, options.signal);
    const { wanted, adopt, notes, checkDropped } = await readOrder(options, { host: selectedHost(options) });
    const rules = { set, prune, adopt };
    const candidates = wanted.map((one) => ({
      agent: one.agent,
      content: toContent(one),
      sha256: one.spec.sha256,
      label: one.file.path,
    }));
    const warnings = [
      ...notes,
      ...candidates.flatMap(({ agent, content, label }) => [
        ...admitToCluster(agent, content, label),
        ...adapterIssues(agent).map((issue) =>
          toSpecIssue(label, agent.busId, { ...issue, severity: 'warn' }),
        ),
      ]),
    ];

    const { entries, remnants } = await readEntries(nomad);
    // It may be one of the set's.
    if (prune && remnants[0]) throw new TenureError('io', remnants[0].notice.message);
    const found = new Map(entries.flatMap((entry) => (entry.record.isRemoved ? [] : [[entry.busId, entry]])));
    const named = new Set(wanted.map(({ agent }) => agent.busId));
    const dropped = entries.filter(({ busId, record }) => record.set?.name === set && !named.has(busId));
    const declared = dropped.flatMap(({ record }) =>
      record.isRemoved ? [] : agentId(record.host, record.identity),
    );
    const stillDeclared = await checkDropped(declared);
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

    const preview = (): ApplyRow[] => [
      ...dropped.map((before) => {
        const { row } = planPrune(rules, before);
        return { ...row, diff: diffOf(row, before.record, before, undefined) };
      }),
      ...candidates.map((one) => {
        const before = found.get(one.agent.busId);
        const { row } = planPublish(rules, one, before);
        return { ...row, diff: diffOf(row, one.agent, before, one.content) };
      }),
    ];
    const limit = pLimit(AGENTS_AT_ONCE);
    // Prunes go first, since they make room.
    const agents = dryRun
      ? preview()
      : [
          ...(await limit.map(dropped, (before) => pruneOne(nomad, rules, before, options))),
          ...(await limit.map(candidates, (one) => publishOne(nomad, rules, one))),
        ];
    const reasons = new Map(stillDeclared.map((issue) => [issue.agent, describeIssue(issue.path, issue)]));
    for (const row of agents) {
      const reason = reasons.get(row.busId);
      if (reason !== undefined) row.message = reason;
    }
    agents.sort((a, b) => compareText(a.busId, b.busId));
    return { status: worstOf(agents), set, dryRun, agents, warnings };
  });
}

async function publishOne(nomad: Nomad, rules: Rules, candidate: Candidate): Promise<ApplyRow> {
  const { agent, content } = candidate;
  let done = rowAsFound(agent.busId, undefined);
  try {
    for (;;) {
      const before = await readForWriting(nomad, agent.busId);
      const { action, row } = planPublish(rules, candidate, before);
      if (action === 'none') return row;
      done = rowAsFound(agent.busId, before);
      const set = { name: rules.set, sha256: candidate.sha256 };
      if (action === 'write' && !(await declare(nomad, before, agent, content, { set }))) continue;
      done = row;
      return { ...row, node: await nodeFor(nomad, agent.busId, {}, true) };
    }
  } catch (error) {
    return failedRow(done, error);
  }
}

async function pruneOne(nomad: Nomad, rules: Rules, first: Entry, options: ApplyOptions): Promise<ApplyRow> {
  const { busId } = first;
  let done = rowAsFound(busId, first);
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

      const ended = await awaitEnd(nomad, before, { sha256: set.sha256, changed: true }, options);
      const result =
        ended.status === 'retirement-complete'
          ? await unpublishAgent(nomad, busId, set.sha256, options, before)
          : ended;
      if (result.status === 'retirement-pending')
        return { ...done, status: result.status, tasks: result.tasks, message: result.message };
      if (result.status === 'generation-conflict')
        return { ...done, status: result.status, afterSha256: result.actualSha256, message: result.message };
      const message = result.status === 'removed' ? result.warnings?.join('; ') : undefined;
      return { ...row, ...unprovenOf(result.unproven), ...(message && { message }) };
    }
  } catch (error) {
    return { ...failedRow(done, error), ...doubtsIn(toFailure('', error)) };
  }
}
