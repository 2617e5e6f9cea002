import { endConversationsOf } from '../../adapters/conversations.js';
import { bestEffort, TenureError } from '../../base/errors.js';
import { lstatIfPresent } from '../../base/files.js';
import { parseDigest } from '../../base/hash.js';
import { asResult } from '../../base/result.js';
import { type Declarations, refuseFailedReads } from '../../catalog/declarations.js';
import { forgetDoubts, hasBegunNotes } from '../../catalog/doubt-notes.js';
import { markUnpublished } from '../../catalog/footprint.js';
import { recordEvent } from '../../catalog/journal.js';
import { assetsOfSet, forgetMembership, type Member } from '../../catalog/membership.js';
import { checkName } from '../../catalog/names.js';
import { forgetOwner, noteOwner, readOwnerNote } from '../../catalog/owner-notes.js';
import { identityOf, type Site } from '../../catalog/paths.js';
import { commandFor, openSite } from '../../catalog/site.js';
import { FencedOut, type Transaction } from '../../catalog/transaction.js';
import { worktreeFile } from '../../catalog/worktrees.js';
import type { WriterOptions } from '../../catalog/writer-lock.js';
import { SpecReader } from '../../runtime/observe/discover.js';
import type { ObservedAgent } from '../../runtime/observe/observation.js';
import { type Evidence, type ProofOptions, proveAbsence } from '../../runtime/observe/proof.js';
import { forgetDaemons } from '../../runtime/observe/shared-daemons.js';
import { removeRecord } from '../../runtime/record-store.js';
import { closeAccount } from '../../runtime/usage/succession.js';
import { leaveWorktree, type LeavingSpec } from '../../supervisor/worktree/leave.js';
import { ACCEPT_UNPROVEN, LOCK_TIMEOUT } from '../table/common-fields.js';
import { operand, required, text, toggle, type Values } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';
import { membersBelow, publishedBelow } from '../teams/members.js';
import { forgetEdit } from './edit-receipt.js';
import { lookoutOf } from './lookout.js';
import {
  findSeat,
  lastSaveOf,
  readSeat,
  refuseOtherPlaces,
  requireRetired,
  requireUnchanged,
  type Seat,
} from './seat.js';
import { withSharedLock } from './shared-writer.js';
import {
  type Answer,
  conflict,
  done,
  pending,
  stillOwns,
  type Subject,
  type UnpublishResult,
} from './unpublish-result.js';

const INPUT = {
  id: required(operand('<host.identity>', 'The whole bus id')),
  expectSha256: required(text('HEX', 'The digest of the retired spec')),
  requireRetirementComplete: toggle('Always so; the flag only spells it out'),
  acceptUnproven: ACCEPT_UNPROVEN,
  lockTimeoutMs: LOCK_TIMEOUT,
};

export type UnpublishInput = Values<typeof INPUT>;

/** The same, for a caller that has read the catalog already. */
export function unpublishFrom(
  reader: SpecReader,
  busId: string,
  expectedSha256: string | null,
  options: WriterOptions & ProofOptions,
): Promise<UnpublishResult> {
  return asResult('tenure.agent-unpublish.v1', () => nineSteps(reader, busId, expectedSha256, options));
}

/** docs/reference/design.md lists the same steps, with the reason for each. */
function nineSteps(
  asked: SpecReader,
  busId: string,
  expectedSha256: string | null,
  options: WriterOptions & ProofOptions,
): Promise<Answer> {
  const { catalog } = asked.site;
  // 1. Take the writer lock.
  return withSharedLock(asked, options, async (transaction, alone) => {
    const seat = findSeat(catalog, busId);
    const reader = asked.forHost(seat?.host ?? asked.site.host);
    const savedAt = seat && lastSaveOf(seat);
    const spec = seat && readSeat(catalog, seat);
    if (!spec) return confirmAlreadyGone(transaction, reader, seat, busId, expectedSha256, options);
    // 2. Compare the digest.
    const subject = { busId, path: seat.path, expectedSha256, actualSha256: spec.sha256 };
    if (spec.sha256 !== expectedSha256) return conflict(subject, { path: seat.path, sha256: spec.sha256 });
    // 3. Require retired, and nobody left below it.
    const declarations = await reader.readWithFreshParseOf(spec);
    const agent = requireRetired(declarations, busId, seat, spec.sha256);
    const owning = refuseIfOwner(declarations, subject);
    if (owning) return owning;
    // 4. Derive the task ids: from the spec, the launch records and the tags of live processes.
    const observation = await lookoutOf(reader).observeFully(declarations, busId);
    return alone(() => {
      // 5. Ask every backend.
      const proof = proveAbsence(reader.site, observation, busId, options);
      // 6. Fail closed. An editor that has put the same bytes back may have had a task launched in between.
      requireUnchanged(seat, spec.sha256);
      if (lastSaveOf(seat) !== savedAt) throw new FencedOut();
      if (proof.verdict === 'unknown') throw proof.error;
      if (proof.verdict === 'pending') return pending(reader.site, subject, proof);
      // 7. Unlink only agent.kdl.
      closeRecords(reader.site, busId, seat, { agent, path: seat.path, bytes: spec.bytes });
      leaveTree(transaction, declarations, reader.site, busId, agent.owner?.text);
      const removal = transaction.removeSpec(
        seat.path,
        spec.sha256,
        assetsOfSet(catalog, memberOf(reader.site, busId)),
      );
      // 8. Keep the rest of the seat, and any spec that an editor saved at this instant.
      if (removal.kind === 'kept') return conflict(subject, removal);
      // 9. Return one of four statuses. The other three have returned above.
      noteRemoval(transaction, reader.site, busId, spec.sha256, proof);
      endDoubts(transaction, observation.agents.get(busId));
      return done('removed', subject, proof);
    });
  });
}

/** A repeat finds no spec. It needs the same proof, since the spec may have been deleted by hand. */
async function confirmAlreadyGone(
  transaction: Transaction,
  reader: SpecReader,
  seat: Seat | undefined,
  busId: string,
  expectedSha256: string | null,
  options: ProofOptions,
): Promise<Answer> {
  const { site } = reader;
  const declarations = await reader.read();
  refuseFailedReads(declarations.failedReads);
  if (seat) requireUnchanged(seat, null);
  refuseOtherPlaces(declarations, busId, undefined);
  if (!seat) throw notFound(declarations, busId);

  const subject = { busId, path: seat.path, expectedSha256, actualSha256: null };
  const owning = refuseIfOwner(declarations, subject);
  if (owning) return owning;
  const observation = await lookoutOf(reader).observeFully(declarations, busId);
  const proof = proveAbsence(site, observation, busId, options);
  requireUnchanged(seat, null);
  if (proof.verdict === 'unknown') throw proof.error;
  if (proof.verdict === 'pending') return pending(site, subject, proof);
  leaveTree(transaction, declarations, site, busId, readOwnerNote(site, busId)?.owner);
  if (!seat.exists && !(proof.unproven && hasBegunNotes(site, busId))) throw notFound(declarations, busId);
  closeRecords(site, busId, seat);
  transaction.noteDeparture(seat.path, assetsOfSet(site.catalog, memberOf(site, busId)));
  if (proof.unproven) writeReceipt(site, busId, null, proof);
  endDoubts(transaction, observation.agents.get(busId));
  return done('unchanged', subject, proof);
}

function refuseIfOwner(declarations: Declarations, subject: Subject): Answer | undefined {
  const owned = publishedBelow(declarations, subject.busId)
    .flat()
    .map(({ busId }) => busId);
  const removal = commandFor(declarations.site, 'agent', 'retire', subject.busId, '--unpublish');
  return owned.length > 0 ? stillOwns(subject, owned, removal) : undefined;
}

/** Its owner stays on record for as long as it, or one that was below it, has a worktree. */
function leaveTree(
  transaction: Transaction,
  declarations: Declarations,
  site: Site,
  busId: string,
  owner: string | undefined,
): void {
  const hasWork = (): boolean =>
    !!lstatIfPresent(worktreeFile(site, busId)) || membersBelow(declarations, busId).length > 0;
  if (owner !== undefined && hasWork()) noteOwner(site, busId, owner, true, transaction);
  else forgetOwner(site, busId, transaction);
}

/** Before the spec goes, so that no crash can skip it. */
function closeRecords(site: Site, busId: string, seat: Seat, spec?: LeavingSpec): void {
  endConversationsOf(site, busId);
  closeAccount(site, busId);
  markUnpublished(site, busId, seat.path);
  leaveWorktree(site, busId, spec);
}

/** After the receipt, so that no crash can end a doubt that nothing says was accepted. */
function endDoubts(transaction: Transaction, agent: ObservedAgent | undefined): void {
  if (!agent) return;
  const { site, busId, launches } = agent;
  // The proof lets a record pass only if nothing but suspects keeps it.
  for (const { record } of launches) tidyUp(() => removeRecord(record.path));
  tidyUp(() => forgetDaemons(transaction, site, busId));
  tidyUp(() => forgetDoubts(transaction, site, busId));
}

function memberOf(site: Site, busId: string): Member {
  return { host: site.host, identity: identityOf(site, busId) };
}

function noteRemoval(
  transaction: Transaction,
  site: Site,
  busId: string,
  sha256: string,
  proof: Evidence,
): void {
  tidyUp(() => forgetEdit(transaction, site.catalog, busId));
  tidyUp(() => forgetMembership(transaction, site.catalog, memberOf(site, busId)));
  writeReceipt(site, busId, sha256, proof);
}

/** `sha256` is null if the spec was gone already. */
function writeReceipt(site: Site, busId: string, sha256: string | null, { unproven }: Evidence): void {
  const spec = sha256 === null ? 'its spec was gone' : `sha256 ${sha256}`;
  const message = unproven ? `${spec}; accepted without proof: ${unproven.join('; ')}` : spec;
  recordEvent(site, { type: 'unpublish', agent: busId, message, details: { sha256, unproven } });
}

/** Follows a commit, whose answer must stand even if this fails. A note that is left does no harm. */
function tidyUp(forget: () => void): void {
  try {
    bestEffort(forget);
  } catch (error) {
    if (!(error instanceof FencedOut)) throw error;
  }
}

function notFound(declarations: Declarations, busId: string): TenureError {
  const meant = [...declarations.all, ...declarations.seats].find(({ identity }) => identity === busId);
  const advice = meant
    ? `Unpublish takes the whole bus id: ${meant.busId}`
    : `To list agents: ${commandFor(declarations.site, 'ls')}`;
  return new TenureError('not-found', `There is no agent ${busId}, and no seat or trace of one. ${advice}`);
}

export default defineOperation({
  summary: "Remove a retired agent's spec, once nothing of it runs",
  effect: 'writes',
  onCluster: 'coordinated',
  input: INPUT,

  /** Removes a retired agent's `agent.kdl`, and nothing else, once it is proven that nothing of it runs. */
  run(input, context): Promise<UnpublishResult> {
    return asResult('tenure.agent-unpublish.v1', async () => {
      checkName(input.id);
      const expectedSha256 = parseDigest(input.expectSha256, '--expect-sha256');
      const site = openSite(context.site);
      const reader = new SpecReader({ ...site, host: findSeat(site.catalog, input.id)?.host ?? site.host });
      await reader.warmUp();
      return unpublishFrom(reader, input.id, expectedSha256, { ...input, signal: context.signal });
    });
  },
});
