import type { TreeRow, WithRows } from '../../operations/teams/rows.js';
import { warnOfAccepted } from './format.js';
import { say } from './output.js';

const WORDS: Partial<Record<TreeRow['status'], string>> = {
  retired: 'retired',
  'retirement-complete': 'retired and ended',
  removed: 'removed',
  unchanged: 'already gone:',
};

/** Those below an agent that have come as far as was asked. The agent's own message tells of the others. */
export function printBelow({ agents = [] }: WithRows): void {
  for (const { status, busId, unproven } of agents.slice(0, -1)) {
    warnOfAccepted(unproven);
    if (WORDS[status] !== undefined) say(`${WORDS[status]} ${busId}`);
  }
}
