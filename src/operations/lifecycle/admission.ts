import { ADAPTER_NAMES } from '../../adapters/names.js';
import { TenureError } from '../../base/errors.js';
import { type Declarations, describeIssue, type SpecFile } from '../../catalog/declarations.js';
import { issuesOfSpec, type SpecIssue, toSpecIssue } from '../../catalog/issue.js';
import { parseBytes } from '../../catalog/parse-cache.js';
import { SPEC_FILE_NAME } from '../../spec/defaults.js';
import { errorAt } from '../../spec/diagnostics.js';
import type { OwnProfile } from '../../spec/profile/profile.js';
import { resolveSpec } from '../../spec/resolve.js';
import type { Agent, Diagnostic } from '../../spec/types.js';
import type { SpecInput } from './spec-input.js';
import { scheduleIssues } from '../validate/schedule-issues.js';

/* What a spec must be to enter the catalog. */

export function invalidSpec(issues: SpecIssue[]): TenureError {
  const errors = issues.filter((issue) => issue.severity === 'error');
  return new TenureError('invalid-spec', errors.map((issue) => describeIssue(issue.path, issue)).join('\n'), {
    issues,
  });
}

export function refuseErrors(issues: SpecIssue[]): void {
  if (issues.some(({ severity }) => severity === 'error')) throw invalidSpec(issues);
}

/** What a catalog allows of a spec anywhere, but not of one in a seat. */
export function whyNotPublishable({ nodes: [first, second] }: Pick<SpecFile, 'nodes'>): Diagnostic[] {
  const problems = [];
  if (second)
    problems.push(errorAt(second.at, 'A published spec holds one agent; give this one a file of its own.'));
  const agent = first?.agent;
  if (agent && [agent.host, agent.identity].includes(SPEC_FILE_NAME))
    problems.push(errorAt(agent.at, `A seat cannot be named ${SPEC_FILE_NAME}; choose another name.`));
  return problems;
}

export async function admit(
  { label, bytes }: SpecInput,
  profiles?: OwnProfile[],
): Promise<{ agent: Agent; warnings: SpecIssue[] }> {
  const spec = resolveSpec(
    await parseBytes(bytes),
    { relativePath: null, askingHost: 'undeclared' },
    ADAPTER_NAMES,
    profiles,
  );
  const issues = issuesOfSpec(label, spec);
  const agent = spec.nodes[0]?.agent;
  const problems = whyNotPublishable(spec);
  if (agent && !agent.declares.host)
    problems.push(errorAt(agent.at, 'A published spec names its host; add host "name".'));
  if (agent) problems.push(...scheduleIssues(agent));
  issues.push(...problems.map((problem) => toSpecIssue(label, null, problem)));
  if (!agent || issues.some((issue) => issue.severity === 'error')) throw invalidSpec(issues);
  return { agent, warnings: issues };
}

/** Where the agent would clash with another, if its spec went to `path`. `own` is that spec, if it is among them. */
export function collisions(
  declarations: Declarations,
  agent: Agent,
  path: string,
  own?: SpecFile,
): Diagnostic[] {
  const twin = declarations.byBusId
    .get(agent.busId)
    ?.find(({ file }) => (own ? file !== own : file.path !== path));
  const clash = twin
    ? `${agent.busId} is already declared in ${twin.file.path}; remove it there, or move that file to ${path}`
    : declarations.runtimeIdClash(agent, own?.path ?? path);
  return clash === undefined ? [] : [errorAt(agent.at, clash, 'dup-id')];
}
