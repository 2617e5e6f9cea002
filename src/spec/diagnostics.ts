import type { Diagnostic, IssueCode, Position } from './types.js';

export const FILE_START: Position = { line: 1, column: 1 };

export function errorAt(at: Position, message: string, code: IssueCode = 'parse-error'): Diagnostic {
  return { severity: 'error', code, line: at.line, column: at.column, message };
}

export function warningAt(at: Position, message: string, code: IssueCode): Diagnostic {
  return { ...errorAt(at, message, code), severity: 'warn' };
}

export function hasError(issues: readonly Diagnostic[]): boolean {
  return issues.some((issue) => issue.severity === 'error');
}

export function inFileOrder(issues: readonly Diagnostic[]): Diagnostic[] {
  return issues.toSorted((a, b) => a.line - b.line || a.column - b.column);
}
