import { TenureError } from '../../base/errors.js';
import type { Body } from '../../base/result.js';
import { failedRow, type RestartResult, type RestartRow } from '../../operations/restart/result.js';
import {
  type Fleet,
  readRestartOrder,
  type RestartContext,
  type RestartInput,
  type RestartOrder,
  rollOut,
  type Rollout,
} from '../../operations/restart/rollout.js';
import * as table from '../../operations/table.js';
import { onNode } from '../calls/on-node.js';
import type { Nomad } from '../nomad/http.js';
import { readEntries } from '../placement/overview.js';
import { groupByAgent, requireEntry } from '../store/lookup.js';
import { readDeclared } from '../store/store.js';

interface Target {
  busId: string;
  /** Those of the names that lead to it. */
  names: string[];
}

export function restart(
  nomad: Nomad,
  input: RestartInput,
  context: RestartContext,
): Promise<Body<RestartResult>> {
  const order = readRestartOrder(input);
  return rollOut(new NodeRestarter(nomad, order, context.events.onWaiting), order, context);
}

/** Has each agent's node do the restart. */
class NodeRestarter implements Fleet<Target> {
  constructor(
    private readonly nomad: Nomad,
    private readonly order: RestartOrder,
    private readonly onWaiting: RestartContext['events']['onWaiting'],
  ) {}

  async restartNow(name: string): Promise<RestartRow> {
    const { nomad, order, onWaiting } = this;
    const entry = await requireEntry(nomad, name, true);
    const row = rowOf(await onNode(nomad, entry, table.restart, { ...order, names: undefined, onWaiting }));
    if (!row) throw new Error(`the node has said nothing of ${name}`);
    return row;
  }

  async choose(): Promise<(Target | RestartRow)[]> {
    if (this.order.names.length > 0) {
      const groups = await groupByAgent(this.nomad, [...this.order.names]);
      return groups.map(({ entry, names }) => ({ busId: entry.busId, names }));
    }
    const { entries, remnants } = await readEntries(this.nomad);
    const placed = entries.filter(
      ({ node, agent, record }) => node && !record.isRemoved && (!agent || agent.desiredState === 'running'),
    );
    return [
      ...remnants.map(({ busId, notice }) => failedRow(busId, new TenureError('io', notice.message))),
      ...placed.map(({ busId }) => ({ busId, names: [] })),
    ];
  }

  restart({ busId, names }: Target, rollout: Rollout): Promise<RestartRow | undefined> {
    const { nomad, order, onWaiting } = this;
    return rollout.inTurn(busId, async () => {
      // Read anew, since a roll-out can take hours.
      const entry = await readDeclared(nomad, busId);
      if (!entry) throw new TenureError('not-found', `${busId} has been unpublished.`);
      let isSent = false;
      const onSent = (): void => void (isSent = true);
      const request = { ...order, name: undefined, names, onWaiting };
      const row = await onNode(nomad, entry, table.restart, request, { onSent }).then(rowOf, (error) => {
        // One that was left alone says nothing about the others.
        if (!isSent) throw error;
        return failedRow(busId, error);
      });
      return row?.status === 'failed' ? rollout.halt(row) : row;
    });
  }
}

/** A node's catalog holds one agent. There is no row if that had nothing to restart. */
function rowOf(answer: RestartResult & { node: string }): RestartRow | undefined {
  if (answer.status === 'error') throw new TenureError(answer.code, answer.message, { ...answer });
  return answer.agents[0] && { ...answer.agents[0], node: answer.node };
}
