import { join } from 'node:path';
import type { AdapterCode, Call, Equipment, Kit } from '../adapter.js';
import { homeFolder } from '../program-files.js';
import { ARGUMENTS } from './arguments.js';
import {
  conversationLock,
  conversationsOf,
  filesOfConversation,
  findTranscript,
  workplaceFiles,
} from './conversations.js';
import { heldInMemory } from './held-in-memory.js';
import { carriedSettings, relaunch } from './relaunch.js';
import { withTrust } from './settings.js';
import { readTranscriptLine } from './transcript.js';
import { usage } from './usage.js';

export const copilot: AdapterCode = {
  updatesElsewhere: true,
  equip,
  trust: {
    file: (environment) =>
      join(environment.get('COPILOT_HOME') || join(homeFolder(environment), '.copilot'), 'config.json'),
    add: withTrust,
  },

  carriedSettings,
  relaunch,
  conversationLock,
  conversationsOf,
  workplaceFiles,
  findTranscript,
  filesOfConversation,
  readTranscriptLine,

  heldInMemory,
  usage,
};

/** Both options add to the user's own. A server inherits the program's variables. */
function equip({ args }: Call, { mcp }: Kit): Equipment {
  if (!mcp || ARGUMENTS.has(args, 'chore')) return { options: [], variables: [] };
  const server = { type: 'local', command: mcp.command, args: mcp.args, tools: ['*'] };
  const config = JSON.stringify({ mcpServers: { [mcp.name]: server } });
  return { options: [[`--additional-mcp-config=${config}`], [`--allow-tool=${mcp.name}`]], variables: [] };
}
