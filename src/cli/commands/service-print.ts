import { printService } from '../../service/service.js';
import { defineCommand, UNIT_FLAG } from '../command.js';
import { writeOut } from '../output.js';

export default defineCommand({
  summary: 'Print the systemd user unit',
  flags: UNIT_FLAG,
  run: (args) => printService({ ...args.site, name: args.text('name') }),
  print: ({ text }) => writeOut(text ?? ''),
});
