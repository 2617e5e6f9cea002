import fs from 'node:fs';
import { ifPresent } from '../../base/errors.js';
import { pacer } from '../../base/pacer.js';
import { asResult } from '../../base/result.js';
import { compareText } from '../../base/text.js';
import { throwIfAborted } from '../../base/time.js';
import { Declarations, describeIssue, refuseFailedReads } from '../../catalog/declarations.js';
import { SpecReader } from '../../runtime/observe/discover.js';
import { type SpecIssue, toSpecIssue } from '../../catalog/issue.js';
import type { Site } from '../../catalog/paths.js';
import { catalogPath, createSite, openSite, selectedHost } from '../../catalog/site.js';
import { FencedOut } from '../../catalog/transaction.js';
import { withWriterLock, type WriterOptions } from '../../catalog/writer-lock.js';
import { pathIssues } from '../../supervisor/launch/path-issues.js';
import { adapterIssues } from '../validate/adapter-issues.js';
import { issuesAfter } from './checks.js';
import { diffOf } from './diff.js';
import { type ApplyOptions, readOrder, refuseErrors } from './order.js';
import { planSteps, type Request, type Step } from './plan.js';
import { Pruner } from './prune.js';
import { type ApplyResult, type ApplyRow, failedRow, worstOf } from './result.js';
import type { Wanted } from './source.js';
import { publishOne, retireOne } from './write.js';
import { LOCK_TIMEOUT, ACCEPT_UNPROVEN, ON_WAITING } from '../table/common-fields.js';
import { duration, list, operand, required, text, toggle } from '../table/fields.js';
import { flat } from '../table/flat.js';
import { defineOperation } from '../table/operation.js';

/** Makes a set's agents in the catalog match a folder. */
export function apply(options: ApplyOptions): Promise<ApplyResult> {
  return asResult('tenure.apply.v1', async () => {
    const { set, dryRun = false, prune = false } = options;
    const existing = ifPresent(() => fs.statSync(catalogPath(options))) && openSite(options);
    const asked = existing ?? { catalog: catalogPath(options), host: selectedHost(options) };
    const { wanted, adopt, notes, checkDropped } = await readOrder(options, asked);
    const requestFor = ({ catalog }: Site): Request => ({ catalog, set, wanted, prune, adopt, checkDropped });
    // A catalog is not made for a folder that will be refused.
    const planAsAsked = async (): Promise<Step[]> =>
      plan(
        requestFor(asked),
        existing ? await new SpecReader(asked).read() : new Declarations(asked, [], [], []),
      );
    const preview = dryRun || !existing ? await planAsAsked() : [];

    const site = dryRun ? asked : createSite(options);
    const agents = dryRun
      ? preview.map((step) => ({ ...step.row, diff: diffOf(site.catalog, step) }))
      : await carryOut(requestFor(site), new SpecReader(site), options);
    agents.sort((a, b) => compareText(a.busId, b.busId));
    const warnings = [...notes, ...warningsOn(site, wanted, dryRun ? [] : agents)];
    return { status: worstOf(agents), set, dryRun, agents, warnings };
  });
}

async function plan(request: Request, declarations: Declarations): Promise<Step[]> {
  refuseFailedReads(declarations.unreadableFolders);
  const steps = planSteps(request, declarations);
  refuseErrors(issuesAfter(steps, declarations));
  const wanted = new Set(request.wanted.map(({ agent }) => agent.busId));
  const declared = await request.checkDropped(steps.flatMap(({ id }) => (wanted.has(id.busId) ? [] : id)));
  const notes = new Map(declared.map((issue) => [issue.agent, describeIssue(issue.path, issue)]));
  return steps.map((step) => {
    const message = notes.get(step.id.busId);
    return message === undefined ? step : { ...step, row: { ...step.row, message } };
  });
}

async function carryOut(request: Request, reader: SpecReader, options: ApplyOptions): Promise<ApplyRow[]> {
  const steps = await writeAll(request, reader, options);
  reader.cache.saveIfFarBehind();
  const pruner = new Pruner(request, reader, options);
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
      steps = await plan(request, await reader.read());
      // The lock is kept fresh by a timer.
      const pace = pacer();
      // Retirements go first, so that an agent is told to stop before the one that replaces it is told to start.
      for (const step of steps.toSorted(
        (a, b) => Number(b.action === 'prune') - Number(a.action === 'prune'),
      )) {
        // A writer that was fenced out plans anew, and goes on from where it was.
        if (taken.has(step.row.path)) continue;
        await pace();
        throwIfAborted(options.signal);
        try {
          if (step.action === 'publish') publishOne(transaction, request, step);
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

/** Folders are looked for once the assets are in place. They may yet be made, so a missing one is no error. */
function warningsOn(site: Site, wanted: Wanted[], rows: ApplyRow[]): SpecIssue[] {
  const paths = new Map(
    rows.flatMap(({ busId, path, status }) => (status === 'published' ? [[busId, path]] : [])),
  );
  return wanted.flatMap(({ agent, file }) => {
    const path = paths.get(agent.busId);
    return [...adapterIssues(agent), ...(path === undefined ? [] : pathIssues(site, agent, path))].map(
      (issue) => toSpecIssue(file.path, agent.busId, { ...issue, severity: 'warn' }),
    );
  });
}

export default defineOperation({
  summary: 'Make a set of agents match a folder of specs',
  effect: 'writes',
  onCluster: 'coordinated',
  input: {
    dir: required(operand('<dir>', 'A folder that is laid out like a catalog')),
    set: required(text('NAME', "The name that the folder's agents are published under")),
    prune: toggle("Retire and unpublish the set's agents that the folder no longer has"),
    allowEmpty: toggle('Prune even if the folder has no agent'),
    adopt: list(text('ID', 'Take this agent into the set, whoever wrote or changed it')),
    dryRun: toggle('Show a diff and change nothing'),
    timeoutMs: duration('How long to wait for each pruned agent to end (default: 60s)'),
    acceptUnproven: ACCEPT_UNPROVEN,
    lockTimeoutMs: LOCK_TIMEOUT,
  },
  events: { onWaiting: ON_WAITING },
  run: (input, context) => apply(flat(input, context)),
});
