import pLimit from 'p-limit';
import { TenureError } from '../../base/errors.js';
import { asResult } from '../../base/result.js';
import type { RestartManyOptions } from '../../operations/restart/restart-many.js';
import {
  failedRow,
  notRestarted,
  type RestartManyResult,
  type RestartRow,
  worstOf,
} from '../../operations/restart/result.js';
import { checkChoice } from '../../operations/restart/targets.js';
import { checkWaitOptions } from '../../operations/lifecycle/drain.js';
import type { RestartOptions, RestartResult } from '../../operations/restart/restart.js';
import type { Nomad } from '../nomad/http.js';
import { readEntries } from '../placement/overview.js';
import type { Entry } from '../store/entry.js';
import { groupByAgent, requireEntry } from '../store/lookup.js';
import { readDeclared } from '../store/store.js';
import * as table from '../../operations/table.js';
import { onNode } from '../calls/on-node.js';
import { connectOld, plain } from './connect.js';

export function restart(options: RestartOptions): Promise<RestartResult> {
  return asResult('tenure.restart.v1', async () => {
    checkWaitOptions(options);
    const nomad = connectOld(options, options.signal);
    const entry = await requireEntry(nomad, options.name, true);
    return onNode(nomad, entry, table.restart, {
      ...plain(options),
      onWaiting: options.onWaiting,
    }) as Promise<RestartResult>;
  });
}

/** Each agent's node does the restart. No other agent is begun once one has not come back. */
export function restartMany(options: RestartManyOptions): Promise<RestartManyResult> {
  return asResult('tenure.restart.v1', async () => {
    checkWaitOptions(options);
    checkChoice(options);
    const nomad = connectOld(options, options.signal);
    const { targets, unreadable } = await chooseTargets(nomad, options.names);
    const begun = new Set<string>();
    let haltedAt: string | undefined;

    const restartOne = async (busId: string, names: string[]): Promise<RestartRow[]> => {
      if (haltedAt !== undefined)
        return [notRestarted(busId, 'skipped', `the restarts stopped at ${haltedAt}`)];
      // Read anew, since a roll-out can take hours.
      const entry = await readDeclared(nomad, busId);
      if (!entry) throw new TenureError('not-found', `${busId} has been unpublished.`);
      const request = { ...plain(options), names, all: names.length === 0 && !options.drifted };
      const onSent = (): void => void begun.add(busId);
      const answer = (await onNode(
        nomad,
        entry,
        table.restart,
        { parallel: 1, ...request, onWaiting: options.onWaiting },
        { onSent },
      )) as RestartManyResult & { node: string };
      if (answer.status === 'error') {
        begun.delete(busId);
        throw new TenureError(answer.code, answer.message);
      }
      return answer.agents.map((row) => ({ ...row, node: answer.node }));
    };
    unreadable.forEach((row) => options.onRow?.(row));
    const done = await pLimit(options.parallel ?? 1).map(targets, async ({ entry: { busId }, names }) => {
      const rows = await restartOne(busId, names).catch((error) => [failedRow(busId, error)]);
      // One that was left alone says nothing about the others.
      if (begun.has(busId) && rows.some(({ status }) => status === 'failed')) haltedAt ??= busId;
      rows.forEach((row) => options.onRow?.(row));
      return rows;
    });
    const agents = [...unreadable, ...done.flat()];
    return { status: worstOf(agents), agents };
  });
}

async function chooseTargets(
  nomad: Nomad,
  names: string[],
): Promise<{ targets: { entry: Entry; names: string[] }[]; unreadable: RestartRow[] }> {
  if (names.length > 0) return { targets: await groupByAgent(nomad, names), unreadable: [] };
  const { entries, remnants } = await readEntries(nomad);
  const placed = entries.filter(
    ({ node, agent, record }) => node && !record.isRemoved && (!agent || agent.desiredState === 'running'),
  );
  return {
    targets: placed.map((entry) => ({ entry, names: [] })),
    unreadable: remnants.map(({ busId, notice }) => failedRow(busId, new TenureError('io', notice.message))),
  };
}
