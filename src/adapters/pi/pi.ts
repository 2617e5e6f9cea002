import { join } from 'node:path';
import { TenureError } from '../../base/errors.js';
import type { AdapterCode } from '../adapter.js';
import { hasOption } from '../options.js';
import { heldInMemory } from './choices.js';
import { conversationsOf, findTranscript, ORDERS_VARIABLE, workplaceFiles } from './conversations.js';
import extension from './extension.js?raw';
import { findUndone, readHeading } from './lines.js';
import { carriedSettings, relaunch } from './relaunch.js';
import { agentFolder, piArguments, withTrust } from './settings.js';
import { readTranscriptLine } from './transcript.js';
import { usage } from './usage.js';

const WITHOUT_MCP = ['--no-mcp', '--no-extensions', '-ne', '--no-tools', '-nt'];

export const pi: AdapterCode = {
  home: (environment) => agentFolder({ args: [], environment }),

  equip({ args }, kit) {
    const { folder, mcp: server } = kit;
    // It knows a subcommand only as its first argument.
    if (piArguments.has(args, 'chore')) return { options: [], variables: [] };
    const obstacle = server && WITHOUT_MCP.find((flag) => hasOption(args, flag));
    if (obstacle && !args.includes('builtin:mcp'))
      throw new TenureError('usage', `mcp #true cannot work with ${obstacle}`);
    return {
      options: [['--extension', kit.file('tenure.js', extension)]],
      variables: [[ORDERS_VARIABLE, JSON.stringify({ folder, server })]],
    };
  },

  carriedSettings,
  relaunch,
  conversationsOf,
  workplaceFiles,
  findTranscript,
  isCopy: (transcript) => readHeading(transcript)?.parentSession !== undefined,
  findUndone,
  readTranscriptLine,
  heldInMemory,
  detachesServers: true,
  usage,
  trust: {
    file: (environment, args) => join(agentFolder({ args, environment }), 'trust.json'),
    ofWorktree: 'worktree',
    add: withTrust,
  },
};
