import operation from '../../../operations/work/remove/remove.js';
import type { RemovalRow } from '../../../operations/work/remove/remover.js';
import { defineCommand } from '../command.js';
import { warnOfAccepted } from '../format.js';
import { say, sayAside } from '../output.js';
import { outputReporter, printWithAdvice } from '../print-work.js';

function printRow({
  busId,
  status,
  code,
  message,
  worktree,
  branch,
  otherBranch,
  restore,
  unproven,
}: RemovalRow): void {
  warnOfAccepted(unproven);
  const parts = [
    ...(worktree ? [{ ...worktree, text: `the worktree ${worktree.path}` }] : []),
    ...(branch ? [{ ...branch, text: `the branch ${branch.name}` }] : []),
    ...(otherBranch === undefined ? [] : [{ isKept: true, text: `the branch ${otherBranch}` }]),
  ];
  const list = (isKept: boolean): string =>
    parts.flatMap((part) => (part.isKept === isKept ? part.text : [])).join(' and ');
  if (message !== undefined) printWithAdvice(code ?? status, `${busId}: ${message}`);
  else if (status === 'skipped') sayAside(`${busId} was left as it is`);
  else {
    const done =
      status === 'removed'
        ? `removed ${busId}${list(false) && `, with ${list(false)}`}`
        : `${busId} was removed already`;
    say(`${done}${list(true) && `; kept ${list(true)}`}`);
  }
  for (const command of restore)
    say('what was only there is saved until gc reclaims it; to get it back: ', {
      text: command,
      colour: 'bold',
    });
}

export default defineCommand(operation, {
  prepare: ({ json }) => (json ? {} : { onOutput: outputReporter() }),
  print: ({ agents }) => agents.forEach(printRow),
});
