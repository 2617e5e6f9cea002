import { dirname, join } from 'node:path';
import type { Declarations } from '../../catalog/declarations.js';
import { type SpecIssue, toSpecIssue } from '../../catalog/issue.js';
import { renderSubject } from '../../supervisor/launch/rendering.js';
import { errorAt } from '../../spec/diagnostics.js';
import type { Sources } from '../../supervisor/render/operands.js';
import { conflictsAmong } from '../../supervisor/render/plan.js';
import type { PublishStep } from './plan.js';

/** Where one of the folder's agents and any other would want different content in one file of this host. */
export function renderConflicts(steps: PublishStep[], later: Declarations): SpecIssue[] {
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
export function sourcesAfter(steps: PublishStep[]): Sources {
  const sources: Sources = new Map();
  for (const { row, wanted, obsolete } of steps) {
    const seat = dirname(row.path);
    for (const path of obsolete) sources.set(join(seat, path), undefined);
    for (const { path, file } of wanted.assets) if (file) sources.set(join(seat, path), file);
    sources.set(row.path, { bytes: wanted.spec.bytes, mode: wanted.spec.mode ?? 0o644 });
  }
  return sources;
}
