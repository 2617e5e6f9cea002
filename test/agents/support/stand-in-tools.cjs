// The stand-in's side of MCP: it starts the server that its arguments name, as the real programs do.
const script = require('./script.cjs');

function serverIn(args) {
  const valueOf = (flag) => args.find((word) => word.startsWith(`${flag}=`))?.slice(flag.length + 1);
  const [json, toml] = ['--mcp-config', '--config'].map(valueOf);
  if (json) return { ...JSON.parse(json).mcpServers.tenure, env: process.env };
  if (!toml) return undefined;
  const { command, args: own, env_vars: names } = require('smol-toml').parse(toml).mcp_servers.tenure;
  return { command, args: own, env: Object.fromEntries(names.map((name) => [name, process.env[name]])) };
}

/** The model's last words, if the prompt makes it use the tools. */
exports.answerWithTools = async (args, prompt) => {
  const server = script.useTools(prompt, []) && serverIn(args);
  if (!server) return undefined;
  const { Client } = require('@modelcontextprotocol/client');
  const { StdioClientTransport } = require('@modelcontextprotocol/client/stdio');
  const client = new Client({ name: 'stand-in', version: '1' });
  await client.connect(new StdioClientTransport(server));
  for (const results = []; ;) {
    const { text, tool } = script.useTools(prompt, results);
    if (!tool) return (await client.close(), { text });
    const { content } = await client.callTool({ name: tool.name, arguments: tool.input });
    results.push(JSON.parse(content[0].text));
  }
};
