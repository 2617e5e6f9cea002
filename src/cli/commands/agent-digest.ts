import { digest } from '../../inspect/digest.js';
import { defineCommand } from '../command.js';
import { say } from '../output.js';

export default defineCommand({
  summary: "Print a spec's SHA-256",
  flags: { spec: { value: 'FILE', describe: 'The spec; - is standard input', required: true } },

  run: (args) => digest({ specFile: args.text('spec') }),

  print: ({ sha256 }) => say(sha256),
});
