import type { Unpublished, UnpublishRefused } from '../../../operations/lifecycle/unpublish-result.js';
import operation from '../../../operations/lifecycle/unpublish.js';
import { defineCommand } from '../command.js';
import { describeKills, describeProof, printRefusal } from '../format.js';
import { say, warn } from '../output.js';

export function printUnpublish(result: Unpublished | UnpublishRefused): void {
  if ('message' in result) return printRefusal(result);
  const done =
    result.status === 'removed' ? `removed ${result.path}` : `unchanged: ${result.path} is already gone`;
  result.warnings?.forEach(warn);
  say(`${done}; ${describeProof(result.busId, result)}`, describeKills(result.signals ?? []));
}

export default defineCommand(operation, {
  print: printUnpublish,
});
