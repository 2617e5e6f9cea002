import operation from '../../../operations/lifecycle/move.js';
import { defineCommand } from '../command.js';
import { describeKills, printRefusal } from '../format.js';
import { say, warn } from '../output.js';

export default defineCommand(operation, {
  print(result) {
    if (result.status === 'retirement-pending') return printRefusal(result);
    const { status, busId, from, node, isProven, leftBehind, signals } = result;
    if (status === 'unchanged') return say(`${busId} is already on ${node}`);
    if (!isProven) warn(`nothing shows that ${busId} has ended on ${from}, and its mail has stayed there`);
    result.unproven?.forEach(warn);
    for (const path of leftBehind) warn(`left behind on ${from}: ${path}`);
    say(`moved ${busId} ${from === null ? '' : `from ${from} `}to ${node}`, describeKills(signals));
  },
});
