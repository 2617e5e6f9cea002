import type { Diagnostic, IssueCode, ResolvedSpec } from '../spec/types.js';

/** A problem with a spec, as results report it. */
export interface SpecIssue {
  severity: 'error' | 'warn';
  code: IssueCode;
  path: string;
  line: number;
  column: number;
  /** The bus id, where it is known. */
  agent: string | null;
  message: string;
}

export function toSpecIssue(path: string, agent: string | null, diagnostic: Diagnostic): SpecIssue {
  const { severity, code, line, column, message } = diagnostic;
  return { severity, code, path, line, column, agent, message };
}

export function issuesOfSpec(
  path: string,
  spec: ResolvedSpec,
  impliedBusId: string | null = null,
): SpecIssue[] {
  return [
    ...spec.issues.map((issue) => toSpecIssue(path, impliedBusId, issue)),
    ...spec.nodes.flatMap(({ id, issues }) =>
      issues.map((issue) => toSpecIssue(path, id?.busId ?? null, issue)),
    ),
  ];
}
