/** For a command that cannot work in a coding agent's sandbox. The program starts its MCP servers outside of that. */
export const USE_MCP_TOOLS =
  "Use tenure's MCP tools instead: agents, message_send and others with mcp #true in the spec, and helper_start, helper_wait and others with delegate.";
