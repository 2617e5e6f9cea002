import fs from 'node:fs';
import { TenureError } from '../../base/errors.js';
import { escapeControls } from '../../base/text.js';
import { allIssues, type Declarations, describeIssue, errorsIn } from '../../catalog/declarations.js';
import { type Presence, readPresence, SETTABLE_PRESENCES, statusPath } from '../../catalog/presence.js';
import { openSite } from '../../catalog/site.js';
import { choice, operand, text, toggle, type Values } from '../../operations/table/fields.js';
import { type Context, defineOperation, type Result } from '../../operations/table/operation.js';
import { discover } from '../../runtime/observe/discover.js';
import type { Agent, DesiredState } from '../../spec/types.js';
import { addressOfAgent } from '../../supervisor/mail/addresses.js';
import { clearSeat } from '../../supervisor/mail/succession.js';
import { defineCommand } from '../cli/command.js';
import { warn, writeJsonLine, writeOut } from '../cli/output.js';

const INPUT = {
  dir: operand('[DIR]', 'The catalog'),
  status: choice('WORD', [...SETTABLE_PRESENCES, 'unknown'], 'Only with this presence'),
  identity: text('BUS_ID', 'Only this agent, or fail'),
  enrich: toggle('With --json, add lastActivity and inbox'),
};

/** A row of `st2 agents`, with its fields in st2's order. */
interface Row {
  identity: string;
  status: Presence;
  name: string | null;
  description: string | null;
  retired: boolean;
  resources: object[];
  lastActivity?: number | null;
  inbox?: number;
  desiredState: DesiredState;
  desiredStateReason: string | null;
}

interface Roster extends Result {
  agents: Row[];
  /** Why an agent may be missing. */
  leftOut: string[];
}

function compare(a: string, b: string): number {
  return Buffer.compare(Buffer.from(a), Buffer.from(b));
}

async function roster(
  { identity, status, enrich = false }: Values<typeof INPUT>,
  { site }: Context,
): Promise<Roster> {
  const declarations = await discover(openSite(site));
  const leftOut = [
    ...declarations.unreadableFolders.map(({ message }) => message),
    ...declarations.files.flatMap((file) =>
      errorsIn(allIssues(file)).map((issue) => describeIssue(file.path, issue)),
    ),
  ];
  const named = declarations.all
    .flatMap(({ agent }) => (agent && (identity ?? agent.busId) === agent.busId ? agent : []))
    .sort((a, b) => compare(a.busId, b.busId));
  const agents = named
    .map((agent) => toRow(declarations, agent, enrich))
    .filter((row) => (status ?? row.status) === row.status);
  const result = { schema: 'st2.agents', status: 'ok', agents, leftOut };
  if (identity === undefined) return result;
  if (leftOut[0] !== undefined) throw new TenureError('invalid-spec', leftOut[0]);
  if (named.length > 1) throw new TenureError('ambiguous', `${identity} is declared more than once.`);
  if (agents.length === 1) return result;
  const cause = named.length === 0 ? 'is the bus id of no agent' : `is not ${status}`;
  throw new TenureError('not-found', `${identity} ${cause}.`);
}

function toRow(declarations: Declarations, agent: Agent, enrich: boolean): Row {
  const { busId, name, description, desiredState, desiredStateReason } = agent;
  clearSeat(declarations, agent);
  const resources = agent.resources
    .toSorted((a, b) => compare(a.name, b.name))
    .map(({ name, tag, uri, relation, reason }) => {
      return { name, _tag: tag, uri, relation: relation ?? undefined, reason: reason ?? undefined };
    });
  return {
    identity: busId,
    status: readPresence(statusPath(declarations, agent), 'offline'),
    name,
    description,
    retired: desiredState === 'retired',
    resources,
    ...(enrich && mailFigures(declarations, agent)),
    desiredState,
    desiredStateReason,
  };
}

function mailFigures(declarations: Declarations, agent: Agent): Pick<Row, 'lastActivity' | 'inbox'> {
  const { mailbox } = addressOfAgent(declarations, agent);
  const mail = [mailbox.inbox, mailbox.archive].flatMap((box) => box.names().map((name) => box.pathOf(name)));
  const lastActivity = [statusPath(declarations, agent), ...mail]
    .map((path) => fs.lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0)
    .reduce((latest, atMs) => Math.max(latest, atMs));
  return { lastActivity: lastActivity || null, inbox: mailbox.unread().length };
}

const operation = defineOperation({
  summary: "List every host's agents",
  effect: 'reads',
  onCluster: 'local-only',
  input: INPUT,
  run: roster,
});

export default defineCommand(operation, {
  prepare({ dir, enrich, json }) {
    if (enrich && !json) throw new TenureError('usage', '--enrich needs --json.');
    return dir === undefined ? {} : { catalog: dir };
  },

  print({ agents, leftOut }, args) {
    leftOut.forEach(warn);
    if (args.json) return writeJsonLine(agents);
    for (const { identity, status, name, description, desiredState, desiredStateReason } of agents) {
      const state = `[${desiredState}${desiredStateReason === null ? '' : `: ${desiredStateReason}`}]`;
      const cells = [
        identity,
        status,
        name ?? '',
        description ?? '',
        ...(desiredState === 'running' ? [] : [state]),
      ];
      writeOut(`${cells.map(escapeControls).join('\t')}\n`);
    }
  },
});
