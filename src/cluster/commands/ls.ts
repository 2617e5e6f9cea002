import { TenureError } from '../../base/errors.js';
import { asResult } from '../../base/result.js';
import { compareText } from '../../base/text.js';
import type { SiteOptions } from '../../catalog/site.js';
import {
  type AgentRow,
  type AgentsResult,
  BLANK_ROW,
  declaredFields,
} from '../../operations/status/agents.js';
import { readOverview, type Standing } from '../placement/overview.js';
import { whyBroken } from '../store/entry.js';
import * as table from '../../operations/table.js';
import { onEachNode } from '../calls/on-node.js';
import { connectOld, nameOf } from './connect.js';

export function listAgents(options: SiteOptions): Promise<AgentsResult> {
  return asResult('tenure.ls.v1', async () => {
    const nomad = connectOld(options);
    const overview = await readOverview(nomad);
    const answers = await onEachNode(nomad, overview, table.listAgents, {});
    const agents = [
      ...overview.agents.map((standing) => toRow(standing, answers.get(standing.entry.busId))),
      ...overview.remnants.map(({ busId, notice: { code, message } }) => {
        return { identity: busId, ...BLANK_ROW, path: null, problems: [{ code, message }], node: null };
      }),
    ];
    agents.sort((a, b) => compareText(a.identity, b.identity));
    const given = [...new Set(answers.values())];
    const errors = given.flatMap((answer) => ('errors' in answer ? answer.errors : []));
    const notes = given.flatMap((answer) => (answer instanceof TenureError ? answer.message : []));
    // A table has room only for the code.
    const waiting = agents.flatMap(({ problems }) => problems.filter(({ code }) => code === 'no-room'));
    for (const reason of new Set(waiting.map(({ message }) => message))) notes.push(`no-room: ${reason}`);
    return { status: errors.length > 0 ? 'incomplete' : 'ok', catalog: nameOf(nomad), agents, errors, notes };
  });
}

/** What is declared comes from the variable, and what runs from the node alone. */
function toRow({ entry, notices }: Standing, answer: AgentsResult | TenureError | undefined): AgentRow {
  const { busId, agent, record, node, path } = entry;
  const hasAnswered = answer !== undefined && 'agents' in answer;
  const seen = hasAnswered ? answer.agents.find(({ identity }) => identity === busId) : undefined;
  const problems: AgentRow['problems'] = notices.map(({ code, message }) => ({ code, message }));
  if (answer && !hasAnswered && !problems.some(({ code }) => code === 'runtime-unknown')) {
    const code = answer.code === 'node-unfit' ? answer.code : 'runtime-unknown';
    problems.unshift({
      code,
      message: answer.code === 'not-found' ? 'its node has not taken it up yet' : answer.message,
    });
  }
  if (!agent && !seen) problems.unshift({ code: 'broken', message: whyBroken(entry) });
  const unseen = {
    ...BLANK_ROW,
    actualState: hasAnswered || !node ? 'stopped' : 'unknown',
    tasksTotal: agent?.tasks.length ?? 0,
    ...(!node && { unread: 0 }),
  } as const;
  return {
    identity: busId,
    ...(seen ?? unseen),
    host: record.host,
    ...declaredFields(agent),
    path,
    problems: [...problems, ...(seen?.problems ?? [])],
    node: node?.name ?? null,
  };
}
