import { digest } from '../../../operations/lifecycle/digest.js';
import { defineCommand } from '../command.js';
import { INPUT_FLAGS } from '../flags.js';
import { say } from '../output.js';

export default defineCommand({
  summary: 'Print the SHA-256 of a spec or a bundle',
  reach: 'anywhere',
  flags: { ...INPUT_FLAGS },

  run: (args) => digest({ specFile: args.text('spec'), bundle: args.text('bundle') }),

  print: ({ sha256 }) => say(sha256),
});
