import { SETTABLE_PRESENCES } from '../../../catalog/presence.js';
import { status } from '../../../operations/status/presence.js';
import { defineCommand } from '../command.js';
import { AS_FLAG } from '../flags.js';
import { say } from '../output.js';

export default defineCommand({
  summary: "Read or set an agent's presence (default: $ST_AGENT)",
  operands: ['[id]'],
  flags: { ...AS_FLAG, set: { value: 'WORD', choices: SETTABLE_PRESENCES, describe: 'Set it' } },

  run: (args) => status({ ...args.site, id: args.operands[0] ?? args.text('as'), set: args.text('set') }),

  print: (result) => say(result.status),
});
