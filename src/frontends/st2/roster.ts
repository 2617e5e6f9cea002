import fs from 'node:fs';
import { TenureError } from '../../base/errors.js';
import { asResult, type Failure } from '../../base/result.js';
import { allIssues, type Declarations, describeIssue, errorsIn } from '../../catalog/declarations.js';
import type { Site } from '../../catalog/paths.js';
import { type Presence, readPresence, statusPath } from '../../catalog/presence.js';
import { openSite } from '../../catalog/site.js';
import { discover } from '../../runtime/observe/discover.js';
import type { Agent, DesiredState } from '../../spec/types.js';
import { addressOfAgent } from '../../supervisor/mail/addresses.js';
import { clearSeat } from '../../supervisor/mail/succession.js';

export interface RosterOptions extends Site {
  status?: Presence | undefined;
  identity?: string | undefined;
  enrich: boolean;
}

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

interface Roster {
  schema: string;
  status: 'ok';
  agents: Row[];
  /** Why an agent may be missing. */
  leftOut: string[];
}

function compare(a: string, b: string): number {
  return Buffer.compare(Buffer.from(a), Buffer.from(b));
}

export function roster(options: RosterOptions): Promise<Roster | Failure> {
  return asResult('st2.agents', async () => {
    const { identity, status } = options;
    const declarations = await discover(openSite(options));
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
      .map((agent) => toRow(declarations, agent, options.enrich))
      .filter((row) => (status ?? row.status) === row.status);
    if (identity === undefined) return { status: 'ok', agents, leftOut };
    if (leftOut[0] !== undefined) throw new TenureError('invalid-spec', leftOut[0]);
    if (named.length > 1) throw new TenureError('ambiguous', `${identity} is declared more than once.`);
    if (agents.length === 1) return { status: 'ok', agents, leftOut };
    const cause = named.length === 0 ? 'is the bus id of no agent' : `is not ${status}`;
    throw new TenureError('not-found', `${identity} ${cause}.`);
  });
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
