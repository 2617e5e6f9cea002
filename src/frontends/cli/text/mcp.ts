import operation from '../../mcp/operation.js';
import { defineCommand } from '../command.js';
import { untilInterrupted } from '../format.js';

export default defineCommand(operation, {
  prepare: () => ({ signal: untilInterrupted() }),

  // Standard output belongs to the protocol.
  print: () => undefined,
});
