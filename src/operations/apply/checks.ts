import fs from 'node:fs';
import { dirname, resolve } from 'node:path';
import { tolerate } from '../../base/errors.js';
import { Declarations } from '../../catalog/declarations.js';
import { type SpecIssue, toSpecIssue } from '../../catalog/issue.js';
import { errorAt } from '../../spec/diagnostics.js';
import type { Diagnostic } from '../../spec/types.js';
import type { Sources } from '../../supervisor/render/operands.js';
import { collisions } from '../lifecycle/admission.js';
import type { PublishStep, Step } from './plan.js';
import { renderConflicts, sourcesAfter } from './render-checks.js';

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
    return [...clashes, ...missingSources(step, now.site.catalog, sources)].map((issue) =>
      toSpecIssue(file.path, agent.busId, issue),
    );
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
