import { remembered } from '../../../base/memory.js';
import { openSite } from '../../../catalog/site.js';
import { discover } from '../../../runtime/observe/discover.js';
import type { Values } from '../../table/fields.js';
import { type Context, defineOperation } from '../../table/operation.js';
import { membersBelow } from '../../teams/members.js';
import { findWorker, type Worker } from '../find.js';
import { EVENTS, INPUT, type RemovalRow, Remover } from './remover.js';

export interface Removal {
  /** That of the first agent which is not gone, if there is one. */
  status: 'removed' | 'unchanged' | 'failed' | 'retirement-pending' | 'generation-conflict';
  /** With all below the named ones, leaves first. */
  agents: RemovalRow[];
}

async function remove(input: Values<typeof INPUT>, context: Context<typeof EVENTS>): Promise<Removal> {
  const known = new Map<string, Remover>();
  const removerOf = (worker: Worker, name: string): Remover =>
    remembered(known, worker.busId, () => new Remover(worker, name, input, context));
  const named: Remover[] = [];
  for (const name of input.ids) named.push(removerOf(await findWorker(context.site, name), name));
  const readTrees = async (): Promise<Remover[]> => {
    const declarations = await discover(openSite(context.site));
    const trees = named.flatMap((top) => {
      const { busId, site } = top.worker;
      // It could not be retired, or its name has gone to a new agent with a tree of its own.
      const below =
        top.row.status !== 'skipped' && declarations.byBusId.has(busId)
          ? []
          : membersBelow(declarations, busId).flat();
      return [
        ...below.map((one) =>
          removerOf({ site: { ...site, host: one.host }, busId: one.busId, declarations }, one.busId),
        ),
        top,
      ];
    });
    return [...new Set(trees)];
  };
  const each = async (removers: Remover[], step: (remover: Remover) => Promise<unknown>): Promise<void> => {
    for (const remover of removers)
      if (remover.row.status === 'skipped') await step(remover).catch((error) => remover.fail(error));
  };

  const judged = await readTrees();
  const rows = judged.map(({ row }) => row);
  await each(judged, (remover) =>
    remover.refuseEarly(rows.flatMap((row) => (row === remover.row ? [] : (row.branch?.name ?? [])))),
  );
  if (rows.some(({ status }) => status === 'failed')) return { status: 'failed', agents: rows };
  await each([...new Set(named)], (remover) => remover.retire());

  // A tree may have grown since it was judged, and a `new` that was stopped with its owner may have left a worktree.
  const taken = new Set<Remover>();
  for (let size = -1; size < taken.size;) {
    size = taken.size;
    const due = (await readTrees()).filter((remover) => !taken.has(remover));
    for (const remover of due) taken.add(remover);
    await each(due, async (remover) => {
      if (!(await remover.unpublish())) return;
      await remover.removeWork();
      remover.leaveOwner();
    });
  }

  const agents = [...taken].map(({ row }) => row);
  const statuses = agents.flatMap(({ status }) => (status === 'skipped' ? [] : status));
  const left = statuses.find((status) => status !== 'removed' && status !== 'unchanged');
  return { status: left ?? (statuses.includes('removed') ? 'removed' : 'unchanged'), agents };
}

export default defineOperation({
  summary: 'Stop agents, and remove them with their worktrees and branches, unless work would be lost',
  effect: 'writes',
  onCluster: 'local-only',
  input: INPUT,
  exclusive: [['keepWork', 'discard']],
  events: EVENTS,
  run: remove,
});
