import { loadBundle } from '../../base/build-info.js';
import { ACTOR } from '../../operations/table/common-fields.js';
import { defineOperation } from '../../operations/table/operation.js';
import type * as Mcp from './serve.js';

export default defineOperation({
  summary: 'Give one agent tools for mail, context and helpers, as an MCP server on stdio',
  effect: 'writes',
  onCluster: 'local-only',
  input: { as: ACTOR },
  run: (input, context): Promise<Mcp.McpResult> => loadBundle<typeof Mcp>('mcp').serveMcp(input, context),
});
