import { TenureError } from '../../base/errors.js';
import { remembered } from '../../base/memory.js';
import type { Declarations } from '../../catalog/declarations.js';
import { forgetMembership, readMembership } from '../../catalog/membership.js';
import { digestOnDisk } from '../../catalog/spec-file.js';
import type { WriterOptions } from '../../catalog/writer-lock.js';
import { SpecReader } from '../../runtime/observe/discover.js';
import type { ProofOptions } from '../../runtime/observe/proof.js';
import { awaitRetirement, describeLeft, stillRetired } from '../lifecycle/await-retirement.js';
import { conflictAt } from '../lifecycle/conflict.js';
import type { WaitOptions } from '../lifecycle/drain.js';
import { withSharedLock } from '../lifecycle/shared-writer.js';
import { unpublishFrom } from '../lifecycle/unpublish.js';
import { publishedBelow } from '../teams/members.js';
import { retireBelow } from '../teams/retire-below.js';
import type { PruneStep, Request } from './plan.js';
import { type ApplyRow, failedRow } from './result.js';
import { pruneOutcome } from './rules.js';

export type PruneOptions = WaitOptions & WriterOptions & ProofOptions;

/** Waits for the agents that were retired, and unpublishes each on proof that it has ended. They all go side by side. */
export class Pruner {
  private readonly finishing = new Map<PruneStep, Promise<ApplyRow>>();
  private readonly hosts = new Map<string, { reader: SpecReader; declarations: Promise<Declarations> }>();

  constructor(
    private readonly request: Request,
    private readonly asked: SpecReader,
    private readonly options: PruneOptions,
    private readonly steps: PruneStep[],
  ) {}

  finish(step: PruneStep): Promise<ApplyRow> {
    return remembered(this.finishing, step, () => this.prune(step));
  }

  private async prune(step: PruneStep): Promise<ApplyRow> {
    const retiredRow = { ...step.row, afterSha256: step.retired?.sha256 ?? null };
    try {
      const outcome = (await this.wait(step)) ?? (await this.unpublishTree(step));
      return { ...retiredRow, ...outcome };
    } catch (error) {
      return failedRow(retiredRow, error);
    }
  }

  private catalogOf(host: string): { reader: SpecReader; declarations: Promise<Declarations> } {
    return remembered(this.hosts, host, () => {
      const reader = this.asked.forHost(host);
      return { reader, declarations: reader.read() };
    });
  }

  /** Undefined once it is worth asking for the unpublish. */
  private async wait({ id, row, retired }: PruneStep): Promise<Partial<ApplyRow> | undefined> {
    if (!retired) return undefined;
    const { busId } = id;
    const { reader, declarations } = this.catalogOf(id.host);
    const options = { ...this.options, unpublish: true };
    const waited = await awaitRetirement(reader, await declarations, busId, options);
    const { proof, sha256 } = waited;
    if (proof === null) return pruneOutcome(conflictAt(row, retired.sha256, sha256));
    if (proof.verdict === 'unknown') throw stillRetired(busId, proof.error);
    if (proof.verdict !== 'pending') return undefined;
    const message = describeLeft(reader.site, busId, proof.tasks, waited.signalErrors);
    return { status: 'retirement-pending', tasks: proof.tasks, message };
  }

  /** Leaves first: those of the set that are pruned too, and then any others, such as the helpers that it has started. */
  private async unpublishTree(step: PruneStep): Promise<Partial<ApplyRow>> {
    const { busId, host } = step.id;
    const { reader, declarations } = this.catalogOf(host);
    const specs = await declarations;
    const below = (id: string): string[] =>
      publishedBelow(specs, id)
        .flat()
        .map((member) => member.busId);
    const owned = below(busId);
    // Two that own each other must not wait for each other.
    const first = this.steps.filter(({ id }) => owned.includes(id.busId) && !below(id.busId).includes(busId));
    await Promise.all(first.map((other) => this.finish(other)));
    const rows =
      owned.length > 0 ? await retireBelow(reader, busId, { ...this.options, unpublish: true }) : [];
    const outcome = await this.unpublish(step);
    return rows.length > 0 ? { ...outcome, agents: rows } : outcome;
  }

  private async unpublish(step: PruneStep): Promise<Partial<ApplyRow>> {
    const { id, retired } = step;
    const { reader } = this.catalogOf(id.host);
    const result = await unpublishFrom(reader, id.busId, retired?.sha256 ?? null, this.options);
    // `not-found`: the whole seat was deleted by hand, and nothing of the agent runs.
    if (result.status === 'error' && result.code !== 'not-found')
      throw new TenureError(result.code, result.message, { unproven: result.unproven });
    if (result.status !== 'generation-conflict' && result.status !== 'retirement-pending')
      await this.forget(step);
    return result.status === 'error' ? { status: 'unchanged', afterSha256: null } : pruneOutcome(result);
  }

  /** An unpublish does this itself, unless it was killed first or found no spec. */
  private async forget({ id, row }: PruneStep): Promise<void> {
    const { catalog, set } = this.request;
    const isLeftOver = (): boolean =>
      readMembership(catalog, id)?.set === set && digestOnDisk(row.path) === null;
    if (!isLeftOver()) return;
    await withSharedLock(this.asked, this.options, (transaction, alone) =>
      alone(() => isLeftOver() && forgetMembership(transaction, catalog, id)),
    );
  }
}
