import operation, {
  type StateConflict,
  type StateDeclared,
} from '../../../operations/lifecycle/desired-state.js';
import { defineCommand } from '../command.js';
import { printRefusal } from '../format.js';
import { say } from '../output.js';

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

export default defineCommand(operation, {
  print: printState,
});
