import fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { tolerate } from '../../base/errors.js';
import { Declarations } from '../../catalog/declarations.js';
import { type SpecIssue, toSpecIssue } from '../../catalog/issue.js';
import { errorAt } from '../../spec/diagnostics.js';
import type { Diagnostic } from '../../spec/types.js';
import { renderSubject } from '../../supervisor/launch/rendering.js';
import type { Sources } from '../../supervisor/render/operands.js';
import { conflictsAmong } from '../../supervisor/render/plan.js';
import { collisions } from '../lifecycle/admission.js';
import { ownerIssues } from '../teams/admission.js';
import type { PublishStep, Step } from './plan.js';

/** What would be wrong with the folder's agents in the catalog as it will be once all the steps are taken. */
export function issuesAfter(steps: Step[], now: Declarations): SpecIssue[] {
  const published = steps.filter((step) => step.action === 'publish');
  const replaced = new Set(steps.flatMap(({ action, row }) => (action === 'none' ? [] : row.path)));
  const files = [
    ...now.files.filter(({ path }) => !replaced.has(path)),
    ...published.map(({ wanted }) => wanted.file),
  ];
  const later = new Declarations(now.site, files, now.seats, now.unreadableFolders);
  const sources = sourcesAfter(published);
  const issues = published.flatMap((step) => {
    const { agent, file } = step.wanted;
    const clashes = collisions(later, agent, step.row.path, file);
    const before = now.byBusId.get(agent.busId)?.[0]?.agent;
    return [
      ...clashes,
      ...ownerIssues(later, agent, before),
      ...missingSources(step, now.site.catalog, sources),
    ].map((issue) => toSpecIssue(file.path, agent.busId, issue));
  });
  return [...issues, ...renderConflicts(published, later)];
}

function missingSources(
  { wanted: { agent }, row }: PublishStep,
  catalog: string,
  sources: Sources,
): Diagnostic[] {
  const seat = dirname(row.path);
  const willExist = (path: string): boolean =>
    sources.has(path)
      ? sources.get(path) !== undefined
      : tolerate(['ENOENT', 'ENOTDIR'], () => fs.statSync(path))?.isFile() === true;
  return (agent.desiredState === 'running' ? agent.render : []).flatMap((directive) => {
    // Such a path depends on the machine that runs the agent.
    if (directive.kind !== 'copy' || /^[/~]|\$/.test(directive.source)) return [];
    if ([catalog, seat].some((folder) => willExist(resolve(folder, directive.source)))) return [];
    const message = `The source ${directive.source} is neither in the catalog nor among this agent's assets; put it in the folder of its agent.kdl.`;
    return errorAt(directive.at, message, 'render-error');
  });
}

/** Where one of the folder's agents and any other would want different content in one file of this host. */
function renderConflicts(steps: PublishStep[], later: Declarations): SpecIssue[] {
  const { site } = later;
  const stepsByFile = new Map(steps.map((step) => [step.wanted.file, step]));
  const subjects = later.all.flatMap(({ agent, file }) =>
    agent?.host === site.host && agent.desiredState === 'running' && agent.render.length > 0
      ? renderSubject(site, agent, stepsByFile.get(file)?.row.path ?? file.path)
      : [],
  );
  const files = new Map(steps.map(({ wanted }) => [wanted.agent, wanted.file]));
  const conflicts = conflictsAmong(subjects, ({ agent }) => files.has(agent), sourcesAfter(steps));
  return conflicts.map(({ subject: { agent, specFolder }, problem: { at, message } }) =>
    toSpecIssue(
      files.get(agent)?.path ?? specFolder,
      agent.busId,
      errorAt(at, message, 'render-owner-conflict'),
    ),
  );
}

/** By path in the catalog, each file that the steps put there, and undefined for each that they remove. */
function sourcesAfter(steps: PublishStep[]): Sources {
  const sources: Sources = new Map();
  for (const { row, wanted, obsolete } of steps) {
    const seat = dirname(row.path);
    for (const path of obsolete) sources.set(join(seat, path), undefined);
    for (const { path, file } of wanted.assets) if (file) sources.set(join(seat, path), file);
    sources.set(row.path, { bytes: wanted.spec.bytes, mode: wanted.spec.mode ?? 0o644 });
  }
  return sources;
}
