import fs from 'node:fs';
import { ifPresent, TenureError } from '../../base/errors.js';
import { pacer } from '../../base/pacer.js';
import { asResult } from '../../base/result.js';
import { throwIfAborted } from '../../base/time.js';
import { Declarations, refuseFailedReads } from '../../catalog/declarations.js';
import { type SpecIssue, toSpecIssue } from '../../catalog/issue.js';
import type { Site } from '../../catalog/paths.js';
import { checkHost, createSite, openSite } from '../../catalog/site.js';
import { FencedOut } from '../../catalog/transaction.js';
import { withWriterLock, type WriterOptions } from '../../catalog/writer-lock.js';
import { SpecReader } from '../../runtime/observe/discover.js';
import { inTreeOrder } from '../../spec/tree.js';
import { pathIssues } from '../../supervisor/launch/path-issues.js';
import { refuseErrors } from '../lifecycle/admission.js';
import { WAITING } from '../lifecycle/fields.js';
import { defineOperation } from '../table/operation.js';
import { disownOrphans } from '../teams/disown.js';
import { issuesAfter } from './checks.js';
import { diffOfStep } from './diff.js';
import { INPUT, readOrder } from './order.js';
import { planSteps, type Request, type Step } from './plan.js';
import { type PruneOptions, Pruner } from './prune.js';
import { type ApplyResult, type ApplyRow, failedRow, toApplied, withNote } from './result.js';
import type { Wanted } from './source.js';
import { isNewAgent, publishOne, retireOne } from './write.js';

async function plan(request: Request, declarations: Declarations): Promise<Step[]> {
  refuseFailedReads(declarations.unreadableFolders);
  const steps = planSteps(request, declarations);
  refuseErrors(issuesAfter(steps, declarations));
  const wanted = new Set(request.wanted.map(({ agent }) => agent.busId));
  const notes = await request.checkDropped(steps.flatMap(({ id }) => (wanted.has(id.busId) ? [] : id)));
  return steps.map((step) => ({ ...step, row: withNote(step.row, notes) }));
}

async function carryOut(request: Request, reader: SpecReader, options: PruneOptions): Promise<ApplyRow[]> {
  const steps = await writeAll(request, reader, options);
  reader.cache.saveIfFarBehind();
  const pruner = new Pruner(
    request,
    reader,
    options,
    steps.filter((step) => step.action === 'prune'),
  );
  return Promise.all(steps.map(async (step) => (step.action === 'prune' ? pruner.finish(step) : step.row)));
}

/** One turn at the lock and one read of the catalog serve all the agents. Gives each step as it turned out. */
async function writeAll(request: Request, reader: SpecReader, options: WriterOptions): Promise<Step[]> {
  const failed = (step: Step, error: unknown): Step => ({
    ...step,
    action: 'none',
    row: failedRow({ ...step.row, afterSha256: step.row.beforeSha256, files: [] }, error),
  });
  const taken = new Map<string, Step>();
  let steps: Step[] = [];
  try {
    await withWriterLock(request.catalog, options, async (transaction) => {
      const declarations = await reader.read();
      steps = await plan(request, declarations);
      const wanted = new Set(request.wanted.map(({ agent }) => agent.busId));
      // The lock is kept fresh by a timer.
      const pace = pacer();
      for (const step of inWritingOrder(steps)) {
        // A writer that was fenced out plans anew, and goes on from where it was.
        if (taken.has(step.row.path)) continue;
        await pace();
        throwIfAborted(options.signal);
        try {
          if (step.action === 'publish') {
            const owner = step.wanted.agent.owner?.text;
            if ([...taken.values()].some(({ id, row }) => id.busId === owner && row.afterSha256 === null))
              throw new TenureError('not-found', `Its owner ${owner} could not be published.`);
            const notes = isNewAgent(request, step)
              ? await disownOrphans(transaction, declarations, step.id.busId, wanted)
              : [];
            publishOne(transaction, request, step);
            if (notes.length > 0) step.row.message = [step.row.message ?? [], notes].flat().join('; ');
          }
          if (step.action === 'prune') retireOne(transaction, request, step);
          taken.set(step.row.path, step);
        } catch (error) {
          if (error instanceof FencedOut) throw error;
          taken.set(step.row.path, failed(step, error));
        }
      }
    });
  } catch (error) {
    if (taken.size === 0) throw error;
    for (const step of steps) if (!taken.has(step.row.path)) taken.set(step.row.path, failed(step, error));
  }
  return [...taken.values()];
}

/** An agent is told to stop before the one that replaces it is told to start, and an owner comes before what it owns. */
function inWritingOrder(steps: Step[]): Step[] {
  const ordered = inTreeOrder(steps, (step) => ({
    busId: step.id.busId,
    owner: step.action === 'publish' ? step.wanted.agent.owner?.text : undefined,
  }));
  return ordered
    .map(({ item }) => item)
    .sort((a, b) => Number(b.action === 'prune') - Number(a.action === 'prune'));
}

/** Folders are looked for once the assets are in place. They may yet be made, so a missing one is no error. */
function pathWarnings(site: Site, wanted: Wanted[], rows: ApplyRow[]): SpecIssue[] {
  const paths = new Map(
    rows.flatMap(({ busId, path, status }) => (status === 'published' ? [[busId, path]] : [])),
  );
  return wanted.flatMap(({ agent, file }) => {
    const path = paths.get(agent.busId);
    return (path === undefined ? [] : pathIssues(site, agent, path)).map((issue) =>
      toSpecIssue(file.path, agent.busId, { ...issue, severity: 'warn' }),
    );
  });
}

export default defineOperation({
  summary: 'Make a set of agents match a folder of specs',
  effect: 'writes',
  onCluster: 'coordinated',
  input: INPUT,
  events: WAITING,

  /** Makes a set's agents in the catalog match a folder. */
  run(input, { site: named, signal, events }): Promise<ApplyResult> {
    return asResult('tenure.apply.v1', async () => {
      const existing = ifPresent(() => fs.statSync(named.catalog)) && openSite(named);
      const asked = existing ?? { ...named, host: checkHost(named.host) };
      const order = await readOrder(input, asked);
      // A catalog is not made for a folder that will be refused.
      if (input.dryRun || !existing) {
        const declarations = existing
          ? await new SpecReader(asked).read()
          : new Declarations(asked, [], [], []);
        const steps = await plan({ ...order, catalog: asked.catalog }, declarations);
        if (input.dryRun)
          return toApplied(
            input,
            steps.map((step) => ({ ...step.row, diff: diffOfStep(step) })),
            order.warnings,
          );
      }
      const site = createSite(named);
      const request = { ...order, catalog: site.catalog };
      const rows = await carryOut(request, new SpecReader(site), { ...input, ...events, signal });
      return toApplied(input, rows, [...order.warnings, ...pathWarnings(site, order.wanted, rows)]);
    });
  },
});
