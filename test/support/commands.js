// The table of operations, with the front ends' own lines, as the command line has it.
import '../../src/frontends/cli/table.js';

export { loadCommand } from '../../src/frontends/cli/command.js';
export { flagsOf, GLOBAL_FLAGS, operandsOf } from '../../src/frontends/cli/flags.js';
export { ENTRIES as COMMANDS, SECTIONS } from '../../src/operations/table/entry.js';
