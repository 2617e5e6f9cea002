import operation from '../../../operations/lifecycle/retire.js';
import { defineCommand } from '../command.js';
import { describeKills, describeProof, printRefusal } from '../format.js';
import { say } from '../output.js';
import { printBelow } from '../print-tree.js';
import { printUnpublish } from './agent-unpublish.js';

export default defineCommand(operation, {
  print(result) {
    printBelow(result);
    if (result.schema === 'tenure.agent-unpublish.v1') return printUnpublish(result);
    if ('message' in result) return printRefusal(result);
    const ending =
      result.status === 'retired' ? 'its tasks were not waited for' : describeProof('it', result);
    say(`retired ${result.busId}, sha256 ${result.sha256}; ${ending}`, describeKills(result.signals));
  },
});
