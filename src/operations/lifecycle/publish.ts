import { dirname } from 'node:path';
import { endConversationsOf } from '../../adapters/conversations.js';
import { ifPresent, TenureError } from '../../base/errors.js';
import { makeFolderDurably } from '../../base/files.js';
import { parseDigest } from '../../base/hash.js';
import { asResult, type Failure } from '../../base/result.js';
import { type Declarations, refuseFailedReads } from '../../catalog/declarations.js';
import { forgetServerWork } from '../../catalog/doubt-notes.js';
import { type SpecIssue, toSpecIssue } from '../../catalog/issue.js';
import { recordEvent } from '../../catalog/journal.js';
import { forgetMembership } from '../../catalog/membership.js';
import { forgetOwner } from '../../catalog/owner-notes.js';
import { canonicalSpecPath, seatFolder, type Site } from '../../catalog/paths.js';
import { createSite, openSite } from '../../catalog/site.js';
import { readSpecFile, refuseSymlinks } from '../../catalog/spec-file.js';
import type { Transaction } from '../../catalog/transaction.js';
import { withWriterLock } from '../../catalog/writer-lock.js';
import { forgetContainment } from '../../runtime/observe/containment.js';
import { SpecReader } from '../../runtime/observe/discover.js';
import { closeAccount } from '../../runtime/usage/succession.js';
import { warningAt } from '../../spec/diagnostics.js';
import type { AgentId } from '../../spec/place.js';
import type { OwnProfile } from '../../spec/profile/profile.js';
import type { Agent } from '../../spec/types.js';
import { pathIssues } from '../../supervisor/launch/path-issues.js';
import { clearEmptySeat, hasLaunches } from '../../supervisor/mail/succession.js';
import { LOCK_TIMEOUT } from '../table/common-fields.js';
import { text, toggle, type Values } from '../table/fields.js';
import { type Context, defineOperation } from '../table/operation.js';
import { ownerIssues } from '../teams/admission.js';
import { disownOrphans } from '../teams/disown.js';
import { admit, collisions, refuseErrors } from './admission.js';
import { isHistory, missingAssets, placeAssets } from './assets.js';
import { type Bundle, type BundleEntry, readInput } from './bundle.js';
import { type Conflict, conflictAt, type SpecPlace } from './conflict.js';
import { SPEC_SOURCE } from './fields.js';

interface PublishFields extends SpecPlace {
  schema: 'tenure.agent-publish.v1';
  /** Of the spec, or of the whole bundle. */
  inputSha256: string;
  /** Null if the seat held no spec. */
  beforeSha256: string | null;
  warnings: SpecIssue[];
}

export interface Published extends PublishFields {
  status: 'published' | 'unchanged';
  afterSha256: string;
  /** Where this call has put what an earlier agent of the same name left. */
  previous?: string;
}

export interface PublishConflict extends PublishFields, Conflict {
  afterSha256: string | null;
}

export type PublishResult = Published | PublishConflict | Failure<'tenure.agent-publish.v1'>;

const INPUT = {
  ...SPEC_SOURCE,
  expectAbsent: toggle('Only if the agent has no spec yet'),
  expectSha256: text('HEX', 'Only over the spec with this digest'),
  inputSha256: text('HEX', 'Only if the input has this digest'),
  lockTimeoutMs: LOCK_TIMEOUT,
};

export type PublishInput = Values<typeof INPUT>;

/** Writes one agent's spec into its seat, by compare-and-swap. `alsoRequire` is called under the writer lock, and may throw. */
export function publish(
  input: PublishInput,
  context: Context,
  alsoRequire?: (declarations: Declarations) => void,
): Promise<PublishResult> {
  return asResult('tenure.agent-publish.v1', async () => {
    const { signal } = context;
    const {
      spec,
      assets,
      sha256: inputSha256,
      expectedSha256,
      agent,
      warnings,
    } = await readPublication(input, signal, await new SpecReader(context.site).readProfiles());
    const site = expectedSha256 === null ? createSite(context.site) : openSite(context.site);
    const path = canonicalSpecPath(site.catalog, agent.host, agent.identity);
    const seat = dirname(path);
    const reader = new SpecReader({ ...site, host: agent.host });
    await reader.warmUp();

    let previous: string | undefined;
    const { status, beforeSha256 } = await withWriterLock(
      site.catalog,
      { ...input, signal },
      async (transaction) => {
        const before = ifPresent(() => readSpecFile(path));
        const beforeSha256 = before?.sha256 ?? null;
        if (beforeSha256 === spec.sha256 && missingAssets(seat, assets).length === 0)
          return { status: 'unchanged', beforeSha256 } as const;
        refuseSymlinks(site.catalog, path);
        if (beforeSha256 !== expectedSha256) return { status: 'generation-conflict', beforeSha256 } as const;
        const declarations = await reader.read();
        refuseFailedReads(declarations.unreadableFolders);
        const earlier = declarations.byBusId.get(agent.busId)?.[0]?.agent;
        const refusals = [
          ...collisions(declarations, agent, path),
          ...ownerIssues(declarations, agent, earlier),
        ];
        refuseErrors(refusals.map((one) => toSpecIssue(spec.label, agent.busId, one)));
        alsoRequire?.(declarations);
        // It throws, before anything is moved, if an asset cannot go in.
        let missing = missingAssets(seat, assets);
        if (!before && !hasLaunches(reader.site, agent))
          for (const note of await disownOrphans(transaction, declarations, agent.busId))
            warnings.push(toSpecIssue(spec.label, agent.busId, warningAt(agent.at, note, 'bad-owner')));
        if (!before) previous = prepareEmptySeat(transaction, site.catalog, agent, assets) ?? previous;
        if (previous) missing = missingAssets(seat, assets);
        // The spec goes in last, so that a crash leaves nothing runnable.
        placeAssets(transaction, seat, missing);
        transaction.writeSpec(path, spec.bytes, before, spec.mode);
        return { status: 'published', beforeSha256 } as const;
      },
    );

    for (const issue of pathIssues(site, agent, path))
      warnings.push(toSpecIssue(spec.label, agent.busId, { ...issue, severity: 'warn' }));
    const fields = { busId: agent.busId, path, inputSha256, beforeSha256, warnings };
    if (status === 'generation-conflict')
      return { ...conflictAt(fields, expectedSha256, beforeSha256), ...fields, afterSha256: beforeSha256 };
    if (status === 'published') {
      recordPublish(reader.site, agent.busId, { sha256: spec.sha256, beforeSha256 });
      reader.cache.saveIfFarBehind();
    }
    return { status, ...fields, afterSha256: spec.sha256, ...(previous && { previous }) };
  });
}

export function recordPublish(
  site: Site,
  busId: string,
  details: { sha256: string; beforeSha256: string | null; set?: string; files?: string[] },
): void {
  const message = `sha256 ${details.sha256}${details.set === undefined ? '' : `, by the set ${details.set}`}`;
  recordEvent(site, { type: 'publish', agent: busId, message, details });
}

/** Reads and checks all that a publisher has given. */
export async function readPublication(
  input: PublishInput,
  signal: AbortSignal,
  profiles?: OwnProfile[],
): Promise<Bundle & { expectedSha256: string | null; agent: Agent; warnings: SpecIssue[] }> {
  const expectedSha256 = expectation(input);
  const pinned =
    input.inputSha256 === undefined ? undefined : parseDigest(input.inputSha256, '--input-sha256');
  const bundle = await readInput(input, signal);
  if (input.bundle !== undefined && expectedSha256 !== null)
    throw new TenureError('usage', 'A bundle can only create an agent; use --expect-absent.');
  if (pinned !== undefined && pinned !== bundle.sha256)
    throw new TenureError(
      'input-mismatch',
      `${input.bundle ?? bundle.spec.label} has the digest ${bundle.sha256}, not ${pinned}. Nothing was published.`,
    );
  return { ...bundle, expectedSha256, ...(await admit(bundle.spec, profiles)) };
}

function expectation({ expectAbsent, expectSha256 }: PublishInput): string | null {
  if (Boolean(expectAbsent) === (expectSha256 !== undefined))
    throw new TenureError(
      'usage',
      'Give either --expect-absent, for a new agent, or --expect-sha256 with the digest to replace.',
    );
  return expectAbsent ? null : parseDigest(expectSha256, '--expect-sha256');
}

/**
 * The spec before this one may have been deleted by hand, or in another clone, and a new agent must inherit nothing of it.
 * Gives where the old files have gone, if there were any. An agent that has only lost its spec keeps them: one that still
 * has a launch, or that `isRestored` by its set.
 */
export function prepareEmptySeat(
  transaction: Transaction,
  catalog: string,
  id: AgentId,
  entries: readonly BundleEntry[] = [],
  isRestored = false,
): string | undefined {
  const site = { catalog, host: id.host };
  makeFolderDurably(seatFolder(catalog, id.host, id.identity));
  const brought = new Map(entries.flatMap(({ path, file }) => (file ? [[path, file.sha256]] : [])));
  const assets = [...brought.keys()].filter((path) => !isHistory(path));
  const goesOn = isRestored || hasLaunches(site, id);
  const previous = goesOn ? undefined : clearEmptySeat(transaction, site, id, brought, assets);
  endConversationsOf(site, id.busId);
  if (!goesOn) closeAccount(site, id.busId);
  if (!goesOn) forgetOwner(site, id.busId, transaction);
  forgetContainment(site, id.busId);
  if (!goesOn) forgetServerWork(transaction, site, id.busId);
  forgetMembership(transaction, catalog, id);
  return previous;
}

export default defineOperation({
  summary: "Add or replace an agent's spec, unless someone else has changed it",
  effect: 'writes',
  onCluster: 'coordinated',
  input: INPUT,
  run: (input, context) => publish(input, context),
});
