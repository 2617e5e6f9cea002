import { join } from 'node:path';
import * as v from 'valibot';
import type { AdapterCode } from '../adapter.js';
import { hasOption } from '../options.js';
import { homeFolder } from '../program-files.js';
import { CLAUDE_ARGUMENTS, CLOUD_OPTIONS } from './arguments.js';
import {
  conversationsOf,
  findTranscript,
  helperTranscripts,
  isResumable,
  workplaceFiles,
} from './conversations.js';
import { hooks } from './hooks.js';
import { carriedSettings, firstPrompt, relaunch } from './relaunch.js';
import { findUndone } from './rewinds.js';
import { sessionSettings } from './session-settings.js';
import { timers } from './timers.js';
import { callsOfHelpers, readTranscriptLine } from './transcript.js';
import { usage } from './usage.js';

const HOME_VARIABLE = 'CLAUDE_CONFIG_DIR';
const NO_AGENT_VIEW = 'CLAUDE_CODE_DISABLE_AGENT_VIEW';

export const claude = {
  // Without this, Left on an empty prompt moves the session into a daemon. The commands that need one keep it.
  isolation: ({ args }) => ({ flags: [], variables: asksForDaemon(args) ? [] : [[NO_AGENT_VIEW, '1']] }),
  usesDaemon({ args, environment }) {
    if (hasOption(args, ...CLOUD_OPTIONS)) return false;
    const isIsolated = /^(1|true|yes|on)$/i.test(environment.get(NO_AGENT_VIEW) ?? '');
    return asksForDaemon(args) || (CLAUDE_ARGUMENTS.isInteractive(args) && !isIsolated);
  },
  isDaemon: ([first, second]) => (first === 'daemon' && second === 'run') || first === 'bg-pty-host',
  stopDaemonCommand: 'claude daemon stop --any',

  // Without the "=", each of these flags would also take a prompt that follows. The server inherits all variables.
  // Without alwaysLoad, the model would have to search for the tools.
  equip({ args: own }, { mcp }) {
    if (!mcp || CLAUDE_ARGUMENTS.commandOf(own) !== undefined) return { options: [], variables: [] };
    const { name, command, args } = mcp;
    const servers = JSON.stringify({ mcpServers: { [name]: { command, args, alwaysLoad: true } } });
    return { options: [[`--mcp-config=${servers}`, `--allowedTools=mcp__${name}`]], variables: [] };
  },

  hooks,
  rulesFolder: '.claude/rules',

  firstPrompt,
  carriedSettings,
  relaunch,
  conversationsOf,
  workplaceFiles,
  findTranscript,
  isResumable,
  findUndone,
  readTranscriptLine,
  callsOfHelpers,
  helperTranscripts,

  heldInMemory: (launch) => [...timers(launch), ...sessionSettings(launch)],
  usage,

  trust: {
    file: (environment) => join(environment.get(HOME_VARIABLE) || homeFolder(environment), '.claude.json'),
    ofWorktree: 'git-folder',
    add(text, folder) {
      const settings: unknown = JSON.parse(text ?? '{}');
      const record = v.custom<Record<string, unknown>>(
        (value) => Object.prototype.toString.call(value) === '[object Object]',
      );
      const projects = v.is(record, settings) ? (settings.projects ??= {}) : undefined;
      const project = v.is(record, projects) ? (projects[folder] ??= {}) : undefined;
      if (!v.is(record, project)) throw new SyntaxError('its projects are not JSON objects');
      if (text !== undefined && project.hasTrustDialogAccepted === true) return text;
      project.hasTrustDialogAccepted = true;
      return `${JSON.stringify(settings, null, 2)}\n`;
    },
  },
} satisfies AdapterCode;

function asksForDaemon(args: readonly string[]): boolean {
  return hasOption(args, '--bg', '--background') || /^(agents|attach|daemon|respawn)$/.test(args[0] ?? '');
}
