import { dirname, join } from 'node:path';
import type { Call, Equipment, Kit, McpServer } from '../adapter.js';
import { hasOption } from '../options.js';
import { homeOf } from './home.js';
import preload from './preload.cjs?raw';

/** A file or a folder that the preload adds to the listing of one of the user's folders. */
interface Addition {
  folder: string;
  entry: string;
}

export function equip({ args, environment }: Call, kit: Kit): Equipment {
  const nodeOptions = environment.get('NODE_OPTIONS');
  const required = `--require="${kit.file('preload.cjs', preload).replace(/["\\]/g, '\\$&')}"`;
  const { additions = [], options = [] } = kit.mcp ? wire(kit.mcp, { args, environment }, kit) : {};
  return {
    options,
    variables: [
      ['NODE_OPTIONS', nodeOptions ? `${nodeOptions} ${required}` : required],
      ['TENURE_GEMINI', JSON.stringify({ nodeOptions, additions })],
    ],
  };
}

/** An extension has the server, and a policy allows its tools. */
function wire(
  { name, command, args: words, variables }: McpServer,
  { args, environment }: Call,
  kit: Kit,
): { additions: Addition[]; options: string[][] } {
  // Where it strips a server's variables, as in GitHub Actions, it leaves those that are named.
  const env = Object.fromEntries(
    variables.filter((one) => environment.has(one)).map((one) => [one, `$${one}`]),
  );
  const manifest = { name, version: '1.0.0', mcpServers: { [name]: { command, args: words, env } } };
  const extension = dirname(kit.file('mcp/gemini-extension.json', JSON.stringify(manifest)));
  const rule = `[[rule]]\nmcpName = "${name}"\ntoolName = "*"\ndecision = "allow"\npriority = 1\n`;
  const policy = kit.file('mcp.toml', rule);
  const home = homeOf(environment);
  return {
    additions: [
      { folder: join(home, 'extensions'), entry: extension },
      { folder: join(home, 'policies'), entry: policy },
    ],
    // Each of these replaces what it would otherwise load.
    options: [
      ...(hasOption(args, '-e', '--extensions') ? [[`--extensions=${name}`]] : []),
      ...(hasOption(args, '--allowed-mcp-server-names') ? [[`--allowed-mcp-server-names=${name}`]] : []),
      ...(hasOption(args, '--policy') ? [[`--policy=${policy}`]] : []),
    ],
  };
}
