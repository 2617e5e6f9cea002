import { TenureError } from '../../../base/errors.js';
import { clusterOf } from '../../../cluster/load.js';
import {
  setState,
  type StateConflict,
  type StateDeclared,
} from '../../../operations/lifecycle/desired-state.js';
import { editOptions } from '../arguments.js';
import { defineCommand } from '../command.js';
import { EDIT_FLAGS, REASON_FLAG } from '../flags.js';
import { printRefusal } from '../format.js';
import { say } from '../output.js';

const STATES = ['running', 'suspended', 'retired'] as const;

export function printState(result: StateDeclared | StateConflict): void {
  if (result.status === 'generation-conflict') return printRefusal(result);
  const { supervised, node } = result;
  const unsupervised =
    node === undefined
      ? '; no supervisor runs here, so it takes effect at the next: tenure up'
      : `; no supervisor runs on ${node}, so it takes effect when one does. See: tenure --cluster doctor`;
  const caveat = supervised || node === null ? '' : unsupervised;
  say(`${result.busId} is ${result.changed ? 'now' : 'already'} declared ${result.status}${caveat}`);
}

export default defineCommand({
  summary: 'Declare an agent running, suspended or retired',
  operands: ['<id>', `<${STATES.join('|')}>`],
  flags: { ...REASON_FLAG, ...EDIT_FLAGS },

  run(args) {
    const state = STATES.find((known) => known === args.operands[1]);
    if (!state)
      throw new TenureError(
        'usage',
        `The state must be running, suspended or retired, not ${JSON.stringify(args.operands[1])}.`,
      );
    return (clusterOf(args.site)?.setState ?? setState)('tenure.agent-desired-state.v1', {
      ...args.site,
      ...editOptions(args),
      reason: args.text('reason'),
      id: args.subject,
      state,
    });
  },

  print: printState,
});
