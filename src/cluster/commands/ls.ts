import { TenureError } from '../../base/errors.js';
import type { Failure } from '../../base/result.js';
import { compareText } from '../../base/text.js';
import { type AgentList, type AgentRow, declaredFields, unseenRow } from '../../operations/status/agents.js';
import { askedOf } from '../../operations/status/turns.js';
import * as table from '../../operations/table.js';
import { onEachNode } from '../calls/on-node.js';
import type { Nomad } from '../nomad/http.js';
import { readOverview, type Standing } from '../placement/overview.js';
import { NOT_TAKEN_UP, remnantFacts, unseenFacts } from '../placement/unseen.js';
import { type Entry, isTiedTo } from '../store/entry.js';

export async function listAgents(nomad: Nomad): Promise<AgentList> {
  const overview = await readOverview(nomad);
  const answers = await onEachNode(nomad, overview, table.listAgents, {});
  const entries = new Map(overview.agents.map(({ entry }) => [entry.busId, entry]));
  const agents = [
    ...overview.agents.map((standing) => ({
      ...toRow(standing, answers.get(standing.entry.busId)),
      owner: ownerAmong(entries, standing.entry),
    })),
    ...overview.remnants.map(({ busId, notice }) => ({
      ...unseenRow(busId, remnantFacts(notice)),
      node: null,
    })),
  ];
  agents.sort((a, b) => compareText(a.identity, b.identity));
  const given = [...new Set(answers.values())];
  const errors = given.flatMap((answer) => ('errors' in answer ? answer.errors : []));
  const notes = given.flatMap((answer) => (answer instanceof TenureError ? answer.message : []));
  // A table has room only for the code.
  const waiting = agents.flatMap(({ problems }) => problems.filter(({ code }) => code === 'no-room'));
  for (const reason of new Set(waiting.map(({ message }) => message))) notes.push(`no-room: ${reason}`);
  return { status: errors.length > 0 ? 'incomplete' : 'ok', catalog: nomad.name, agents, errors, notes };
}

/** Not a later agent that has its owner's name. */
function ownerAmong(entries: Map<string, Entry>, { record: { owner } }: Entry): string | null {
  return owner && (!entries.has(owner.busId) || isTiedTo(owner, entries.get(owner.busId)))
    ? owner.busId
    : null;
}

/** What is declared comes from the variable, and what runs from the node alone. */
function toRow(
  { entry, notices }: Standing,
  answer: AgentList | Failure | TenureError | undefined,
): AgentRow {
  const { busId, agent, record, node, path } = entry;
  const seen =
    answer && 'agents' in answer ? answer.agents.find(({ identity }) => identity === busId) : undefined;
  const problems: AgentRow['problems'] = notices.map(({ code, message }) => ({ code, message }));
  const retired = agent?.desiredState === 'retired';
  const declared = { host: record.host, ...declaredFields(agent), retired, path, node: node?.name ?? null };
  if (seen) return { ...seen, ...declared, problems: [...problems, ...seen.problems] };

  const failure = answer && !('agents' in answer) && answer.code !== 'not-found' ? answer : undefined;
  const silence = failure?.message ?? NOT_TAKEN_UP;
  if (answer && !problems.some(({ code }) => code === 'runtime-unknown'))
    problems.unshift({
      code: failure?.code === 'node-unfit' ? failure.code : 'runtime-unknown',
      message: silence,
    });
  const facts = unseenFacts(entry, notices[0], silence);
  if (!agent && facts.trouble) problems.unshift(facts.trouble);
  const counts = { tasksTotal: agent?.tasks.length ?? 0, unread: node ? null : 0 };
  const asked = askedOf(declared.description, facts.turns);
  return { ...unseenRow(busId, facts), ...declared, ...counts, asked, problems };
}
