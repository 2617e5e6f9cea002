import { isFailure } from '../../base/result.js';
import type { Result } from '../../operations/table/operation.js';
import type { Command } from './command.js';

const EXIT_CODES = new Map([
  ['error', 1],
  ['failed', 1],
  ['incomplete', 1],
  ['invalid', 1],
  ['generation-conflict', 3],
  ['dialog-changed', 3],
  ['retirement-pending', 4],
  ['blocked', 5],
]);

export function exitCodeOf(result: Result, command?: Command): number {
  if (isFailure(result)) return result.code === 'usage' ? 2 : 1;
  return command?.exitCode?.(result) ?? EXIT_CODES.get(result.status) ?? 0;
}
