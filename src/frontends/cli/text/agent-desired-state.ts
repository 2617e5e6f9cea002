import operation, {
  type StateConflict,
  type StateDeclared,
} from '../../../operations/lifecycle/desired-state.js';
import { type Arguments, defineCommand } from '../command.js';
import { printRefusal } from '../format.js';
import { hintFor } from '../hints.js';
import { say } from '../output.js';
import { printBelow } from '../print-tree.js';

export function printState(
  result: StateDeclared | StateConflict,
  args: Pick<Arguments, 'shellVariables'>,
): void {
  if (result.status === 'generation-conflict') return printRefusal(result);
  printBelow(result);
  const { supervised, node } = result;
  const unsupervised =
    node === undefined
      ? `; no supervisor runs here, so it takes effect at the next: ${hintFor(args, 'up')}`
      : `; no supervisor runs on ${node}, so it takes effect when one does. See: tenure --cluster doctor`;
  const caveat = supervised || node === null ? '' : unsupervised;
  say(`${result.busId} is ${result.changed ? 'now' : 'already'} declared ${result.status}${caveat}`);
}

export default defineCommand(operation, {
  print: printState,
});
