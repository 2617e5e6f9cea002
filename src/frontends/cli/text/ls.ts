import { toPlainLine } from '../../../base/text.js';
import { formatDuration } from '../../../base/units.js';
import operation, { type AgentRow as Listed } from '../../../operations/status/agents.js';
import { describeNext } from '../../../operations/status/schedules.js';
import { describeLimit } from '../../../operations/status/turns.js';
import { describeChange } from '../../../operations/status/work.js';
import { columnsOf, startWithin } from '../../../runtime/screen/characters.js';
import { indentFor, inTreeOrder } from '../../../spec/tree.js';
import { defineCommand } from '../command.js';
import { activityCell, ageOf, needOf, stateCell } from '../format.js';
import { hintFor } from '../hints.js';
import { type Cell, say, tableLines, textOf, warn, writeOut } from '../output.js';

const GAP = 2;
const LEAST_ASKED = 24;
const MOST_ASKED = 60;
const LONGEST_NOTE = 300;

type AgentRow = Listed & { indent: string };

interface Column {
  heading: string;
  cell: (agent: AgentRow) => Cell;
  /** The column is left out unless this holds for some agent. */
  tells: (agent: AgentRow) => unknown;
}

function stateWithAge({ state, activity, startedAt }: AgentRow): Cell {
  const since = state === activity.state ? activity.since : state === 'running' ? startedAt : null;
  return stateCell(state, since ? `${state} ${ageOf(since)}` : state);
}

/** The state and the turn both say `interrupted` already. */
function codesOf({ problems, state }: AgentRow): string[] {
  return [...new Set(problems.map(({ code }) => code))].filter(
    (code) => code !== 'setting-up' && (code !== 'interrupted' || state !== code),
  );
}

function problemsOf(agent: AgentRow): string {
  const roomAt = agent.budget?.roomAt;
  const codes = codesOf(agent).map((code) =>
    code === 'over-budget' && roomAt
      ? `${code}: room in ${formatDuration(Math.max(1000, Date.parse(roomAt) - Date.now()))}`
      : code,
  );
  return [...codes, ...needOf(agent.activity)].join(', ');
}

const hasOwnActivity = ({ activity, state }: AgentRow): boolean =>
  ![state, 'unknown'].includes(activity.state);

const COLUMNS: Column[] = [
  { heading: 'AGENT', cell: ({ indent, identity }) => indent + identity, tells: () => true },
  { heading: 'NODE', cell: ({ node }) => node ?? '-', tells: ({ node }) => node !== undefined },
  {
    heading: 'WANTED',
    cell: ({ desiredState }) => desiredState ?? '-',
    tells: ({ desiredState, state }) => ![null, 'running', state].includes(desiredState),
  },
  { heading: 'STATE', cell: stateWithAge, tells: () => true },
  {
    heading: 'TASKS',
    cell: ({ actualState, tasksUp, tasksTotal }) =>
      `${actualState === 'unknown' ? '?' : tasksUp}/${tasksTotal}`,
    tells: ({ actualState, tasksUp }) => actualState === 'partial' || tasksUp > 1,
  },
  { heading: 'RESTARTS', cell: ({ restarts }) => String(restarts), tells: ({ restarts }) => restarts },
  {
    heading: 'PRESENCE',
    cell: ({ status }) => status,
    tells: ({ status }) => status !== 'offline' && status !== 'unknown',
  },
  {
    heading: 'ACTIVITY',
    cell: (agent) => (hasOwnActivity(agent) ? activityCell(agent.activity) : ''),
    tells: hasOwnActivity,
  },
  {
    heading: 'TURN',
    cell: ({ lastTurn, queue }) => (lastTurn ? (lastTurn.outcome ?? 'open') : queue ? '-' : '?'),
    tells: ({ lastTurn, state }) => lastTurn && ![null, 'done', state].includes(lastTurn.outcome),
  },
  {
    heading: 'QUEUE',
    cell: ({ queue }) => (queue ? String(queue.waiting || '') : '?'),
    // Before its first turn, the one prompt that waits is what it was asked.
    tells: ({ queue, lastTurn }) => queue && queue.waiting > (lastTurn ? 0 : 1),
  },
  {
    heading: 'NEXT',
    cell: ({ nextScheduledAt }) => describeNext(nextScheduledAt ?? null),
    tells: ({ nextScheduledAt }) => nextScheduledAt,
  },
  {
    heading: 'LIMIT',
    cell: ({ usageLimit }) => (usageLimit ? describeLimit(usageLimit) : ''),
    tells: ({ usageLimit }) => usageLimit,
  },
  { heading: 'MAIL', cell: ({ unread }) => String(unread ?? '?'), tells: ({ unread }) => unread },
  { heading: 'BRANCH', cell: ({ branch }) => branch ?? '', tells: ({ branch }) => branch },
  { heading: 'CHANGE', cell: ({ change }) => describeChange(change), tells: ({ change }) => change },
  { heading: 'ASKED', cell: ({ asked }) => cut(asked ?? '', MOST_ASKED), tells: ({ asked }) => asked },
  {
    heading: 'PROBLEMS',
    cell: (agent) => ({ text: problemsOf(agent), colour: 'yellow' }),
    tells: problemsOf,
  },
];

function cut(text: string, columns: number): string {
  const line = toPlainLine(text, LONGEST_NOTE);
  return columnsOf(line) <= columns ? line : `${startWithin(line, Math.max(0, columns - 1))}…`;
}

function widthOf(columns: Column[], agents: AgentRow[]): number {
  const widest = ({ heading, cell }: Column): number =>
    agents.reduce((most, agent) => Math.max(most, columnsOf(textOf(cell(agent)))), heading.length);
  return columns.reduce((sum, column) => sum + widest(column) + GAP, -GAP);
}

function linesOf(columns: Column[], agents: AgentRow[]): string[] {
  const rows = agents.map((agent) => columns.map(({ cell }) => cell(agent)));
  return tableLines(
    columns.map(({ heading }) => heading),
    rows,
  );
}

const shortName = ({ identity, host }: AgentRow): string =>
  host === null ? identity : identity.slice(host.length + 1);

/** Makes room for what was asked: first the host goes if all have the same, then branches that repeat the names. */
function narrowed(all: Column[], agents: AgentRow[], width: number): Column[] {
  const hasAsked = all.some(({ heading }) => heading === 'ASKED');
  let columns = all.filter(({ heading }) => heading !== 'ASKED' && heading !== 'PROBLEMS');
  const room = (): number => width - widthOf(columns, agents) - GAP;
  if (new Set(agents.flatMap(({ host }) => host ?? [])).size === 1)
    columns = columns.map((column) =>
      column.heading === 'AGENT' ? { ...column, cell: (agent) => agent.indent + shortName(agent) } : column,
    );
  if (
    room() < (hasAsked ? LEAST_ASKED : -GAP) &&
    agents.every((agent) => [null, shortName(agent)].includes(agent.branch))
  )
    columns = columns.filter(({ heading }) => heading !== 'BRANCH');
  const left = room();
  if (!hasAsked || left < 'ASKED'.length) return columns;
  return [...columns, { heading: 'ASKED', cell: ({ asked }) => cut(asked ?? '', left), tells: () => true }];
}

/** On a line of its own, there is room for why an agent is held. */
function noteOn(agent: AgentRow): string {
  const [first] = agent.problems;
  const why = agent.state === 'held' && first && codesOf(agent).length === 1;
  return why ? `${first.code}: ${first.message.replace(/^\S+: /, '')}` : problemsOf(agent);
}

function printAgents(listed: Listed[]): void {
  const tree = inTreeOrder(listed, ({ identity, owner }) => ({ busId: identity, owner }));
  const agents = tree.map(({ item, depth }) => ({ ...item, indent: indentFor(depth) }));
  const columns = COLUMNS.filter(({ tells }) => agents.some(tells));
  const width = (process.stdout.isTTY && process.stdout.columns) || Infinity;
  if (width === Infinity || widthOf(columns, agents) <= width)
    return writeOut(linesOf(columns, agents).join(''));
  const [heading = '', ...lines] = linesOf(narrowed(columns, agents, width), agents);
  writeOut(heading);
  agents.forEach((agent, index) => {
    writeOut(lines[index] ?? '');
    const note = noteOn(agent);
    if (note) say({ text: `  └ ${cut(note, width - 4)}`, colour: 'yellow' });
  });
}

export default defineCommand(operation, {
  print({ agents, errors, notes }, args) {
    if (agents.length > 0) printAgents(agents);
    else say(args.cluster ? 'no agents' : `no agents; to start one: ${hintFor(args, 'new', 'NAME', 'TASK')}`);
    [...errors, ...notes].forEach(warn);
  },
});
