import { ADAPTER_NAMES } from '../../adapters/names.js';
import { TenureError } from '../../base/errors.js';
import { type Declarations, describeIssue, refuseFailedReads } from '../../catalog/declarations.js';
import { issuesOfSpec, type SpecIssue, toSpecIssue } from '../../catalog/issue.js';
import { parseBytes } from '../../catalog/parse-cache.js';
import { SPEC_FILE_NAME } from '../../spec/defaults.js';
import { errorAt } from '../../spec/diagnostics.js';
import { resolveSpec } from '../../spec/resolve.js';
import type { Agent } from '../../spec/types.js';
import type { SpecInput } from './spec-input.js';

/* What a spec must be to enter the catalog. */

export function invalidSpec(issues: SpecIssue[]): TenureError {
  const errors = issues.filter((issue) => issue.severity === 'error');
  return new TenureError('invalid-spec', errors.map((issue) => describeIssue(issue.path, issue)).join('\n'), {
    issues,
  });
}

export async function admit({ label, bytes }: SpecInput): Promise<{ agent: Agent; warnings: SpecIssue[] }> {
  const spec = resolveSpec(
    await parseBytes(bytes),
    { relativePath: null, askingHost: 'undeclared' },
    ADAPTER_NAMES,
  );
  const issues = issuesOfSpec(label, spec);
  const [first, second] = spec.nodes;
  const refuse = (at: Agent['at'], message: string): void =>
    void issues.push(toSpecIssue(label, null, errorAt(at, message)));

  if (second) refuse(second.at, 'A published spec holds one agent; give this one a file of its own.');
  const agent = first?.agent;
  if (agent && !agent.declares.host) refuse(agent.at, 'A published spec names its host; add host "name".');
  if (agent && [agent.host, agent.identity].includes(SPEC_FILE_NAME))
    refuse(agent.at, `A seat cannot be named ${SPEC_FILE_NAME}; choose another name.`);
  if (!agent || issues.some((issue) => issue.severity === 'error')) throw invalidSpec(issues);
  return { agent, warnings: issues };
}

export function refuseCollisions(
  declarations: Declarations,
  agent: Agent,
  label: string,
  path: string,
): void {
  refuseFailedReads(declarations.unreadableFolders);
  const twin = declarations.byBusId.get(agent.busId)?.find(({ file }) => file.path !== path);
  const clash = twin
    ? `${agent.busId} is already declared in ${twin.file.path}; remove it there, or move that file to ${path}`
    : declarations.runtimeIdClash(agent, path);
  if (clash !== undefined)
    throw invalidSpec([toSpecIssue(label, agent.busId, errorAt(agent.at, clash, 'dup-id'))]);
}
