import * as v from 'valibot';
import type { OnNode } from '../../base/result.js';
import { parseMoment } from '../../base/units.js';
import { agentNotFound, findAgent } from '../../catalog/names.js';
import { openSite } from '../../catalog/site.js';
import { discover } from '../../runtime/observe/discover.js';
import { choice, field, operand } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';
import { knownAgents, readAccounts } from './accounts.js';
import { figuresOf, type UsageFigures } from './figures.js';
import { type Grouping, rowsOf, type UsageRow } from './rows.js';

export interface UnknownUsage {
  /** Null where a part of the catalog cannot be read, which may declare any. */
  agent: string | null;
  cause: 'unreadable' | 'unrecorded' | 'no-adapter' | 'earlier-release';
  message: string;
}

export interface Usage extends OnNode {
  /** `incomplete`: something that should have been counted is `unreadable` or `unrecorded`. */
  status: 'ok' | 'incomplete';
  by: Grouping;
  /** ISO 8601; null for all time. */
  since: string | null;
  usage: UsageRow[];
  total: UsageFigures;
  unknown: UnknownUsage[];
}

const LATEST_MS = 8.64e15;

export default defineOperation({
  summary: 'Show the tokens that agents have spent',
  effect: 'reads',
  onCluster: { nodeOf: 'id' },
  input: {
    id: operand('[id]', 'An agent, also one that was unpublished (default: all)'),
    sinceMs: field(
      v.pipe(v.number(), v.minValue(-LATEST_MS), v.maxValue(LATEST_MS)),
      'a Unix time in milliseconds',
      'Only the last 8h, or from 2026-03-01T09:00 on',
      { value: 'TIME', reader: { expected: 'a time such as 8h, 7d or 2026-03-01T09:00', read: parseMoment } },
    ),
    by: choice('agent|day|model', ['agent', 'day', 'model'], 'What each row stands for (default: agent)'),
  },

  async run({ id, sinceMs, by = 'agent' }, context): Promise<Usage> {
    const declarations = await discover(openSite(context.site));
    const known = knownAgents(declarations);
    const named = id === undefined ? undefined : findAgent(declarations, id, known);
    if (id !== undefined && !named) throw agentNotFound(declarations, id);
    const startMs = sinceMs ?? 0;
    // The others are read too, so that an agent's figures are the same as in the list of all.
    const all = readAccounts(declarations, known, startMs);
    const accounts = named ? all.filter(({ busId }) => busId === named.busId) : all;
    if (named && accounts.length === 0) {
      const message = 'tenure has seen no coding agent run under this name';
      accounts.push({
        busId: named.busId,
        spent: [],
        doubts: [{ cause: 'no-adapter', message, fromMs: 0, atMs: Infinity }],
      });
    }

    const unknown: UnknownUsage[] = accounts.flatMap(({ busId, doubts }) => [
      ...new Map(doubts.map(({ cause, message }) => [message, { agent: busId, cause, message }])).values(),
    ]);
    if (!named)
      for (const { message } of declarations.failedReads)
        unknown.push({ agent: null, cause: 'unreadable', message });
    const hasFailed = unknown.some(({ cause }) => cause === 'unreadable' || cause === 'unrecorded');
    return {
      status: hasFailed ? 'incomplete' : 'ok',
      by,
      since: sinceMs === undefined ? null : new Date(sinceMs).toISOString(),
      usage: rowsOf(accounts, by, startMs),
      total: figuresOf(
        accounts.flatMap(({ spent }) => spent),
        startMs,
        unknown[0]?.message,
      ),
      unknown,
    };
  },
});
