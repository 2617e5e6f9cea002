import operation from '../../web/access/link.js';
import { defineCommand } from '../command.js';
import { writeOut } from '../output.js';
import { describeLink } from '../print-link.js';

export default defineCommand(operation, {
  print: (link) => writeOut(describeLink(link, process.stdout)),
});
