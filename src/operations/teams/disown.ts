import { TenureError } from '../../base/errors.js';
import type { Declarations } from '../../catalog/declarations.js';
import { recordEvent } from '../../catalog/journal.js';
import { readMembership } from '../../catalog/membership.js';
import { forgetOwner } from '../../catalog/owner-notes.js';
import { commandFor } from '../../catalog/site.js';
import { readSpecFile, symlinkOnTheWay } from '../../catalog/spec-file.js';
import { FencedOut, type Transaction } from '../../catalog/transaction.js';
import { membersBelow } from './members.js';

/**
 * A new agent owns nothing of an earlier one of its name, whose spec was deleted by hand. So the specs that still name it
 * lose that node, but for those that are `published` along with it. Gives a sentence for each.
 */
export async function disownOrphans(
  transaction: Transaction,
  declarations: Declarations,
  busId: string,
  published: ReadonlySet<string> = new Set(),
): Promise<string[]> {
  const { site, byBusId } = declarations;
  const { catalog } = site;
  const orphans = (membersBelow(declarations, busId).at(-1) ?? []).filter((one) => !published.has(one.busId));
  const declared = orphans.flatMap((one) => byBusId.get(one.busId) ?? []);
  const stuck = declared.find(
    (one) =>
      !one.agent ||
      one.agent.managedBy === 'nix' ||
      one.file.nodes.length > 1 ||
      symlinkOnTheWay(catalog, one.file.path) ||
      readMembership(catalog, one),
  );
  if (stuck)
    throw new TenureError(
      'in-use',
      `${stuck.busId} belongs to an earlier ${busId}, and tenure may not edit ${stuck.file.path}. Take its owner out, or first: ${commandFor(site, 'agent', 'retire', stuck.busId, '--unpublish')}`,
    );
  for (const { busId: orphan, host, file } of declared) {
    const { withoutOwner } = await import('../../spec/edit.js');
    const before = readSpecFile(file.path);
    if (before.sha256 !== file.sha256) throw new FencedOut();
    transaction.writeSpec(file.path, withoutOwner(before.bytes), before);
    recordEvent(
      { catalog, host },
      {
        type: 'succession',
        agent: orphan,
        message: `it has no owner any more, since ${busId} is another agent now`,
      },
    );
  }
  for (const one of orphans) forgetOwner({ catalog, host: one.host }, one.busId, transaction);
  return declared.map((one) => `${one.busId} belonged to an earlier ${busId}, and has no owner any more.`);
}
