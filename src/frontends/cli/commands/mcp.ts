import { createRequire } from 'node:module';
import { builtFile } from '../../../base/build-info.js';
import type * as Mcp from '../../mcp/serve.js';
import { defineCommand } from '../command.js';
import { AS_FLAG } from '../flags.js';
import { untilInterrupted } from '../format.js';

export default defineCommand({
  summary: 'Serve the roster, mail and context to one agent, over the Model Context Protocol on stdio',
  flags: AS_FLAG,

  run(args) {
    // A bundle of its own, so that no other command even parses the SDK.
    const { serveMcp } = createRequire(import.meta.url)(builtFile('mcp.cjs')) as typeof Mcp;
    return serveMcp({ ...args.site, as: args.text('as'), signal: untilInterrupted() });
  },

  // Standard output belongs to the protocol.
  print: () => undefined,
});
