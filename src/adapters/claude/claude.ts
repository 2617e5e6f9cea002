import { join } from 'node:path';
import * as v from 'valibot';
import type { Adapter } from '../adapter.js';
import { firstWord, hasOption, optionsNamed } from '../options.js';
import { homeFolder } from '../program-files.js';
import { CLOUD_OPTIONS, hasSubcommand, isInteractive, isOneShot, parseClaude } from './arguments.js';
import { conversationsOf, findTranscript, helperTranscripts, workplaceFiles } from './conversations.js';
import { hooks } from './hooks.js';
import { carriedSettings, firstPrompt, relaunch } from './relaunch.js';
import { findUndone } from './rewinds.js';
import { screen } from './screen.js';
import { sessionSettings } from './session-settings.js';
import { timers } from './timers.js';
import { callsOfHelpers, readTranscriptLine } from './transcript.js';
import { usage } from './usage.js';

const HOME_VARIABLE = 'CLAUDE_CONFIG_DIR';
const NO_AGENT_VIEW = 'CLAUDE_CODE_DISABLE_AGENT_VIEW';
const CHOOSES_CONVERSATION = [
  '-c',
  '--continue',
  '-r',
  '--resume',
  '--from-pr',
  '--teleport',
  ...CLOUD_OPTIONS,
];

// A longer paste, or one of three lines, reaches the model marked as somebody else's words.
const SHORT_PASTE = /[^\n]{1,350}\n?|\n/gu;
// Each paste redraws the box, so a very long text goes as one all the same.
const MOST_PASTES = 500;

export const claude: Adapter = {
  name: 'claude',
  title: 'Claude Code',
  packageName: 'claude-code',
  markers:
    /^(AI_AGENT|CLAUDECODE|CLAUDE_(PID|EFFORT|ENV_FILE|PROJECT_DIR)|CLAUDE_CODE_(ENTRYPOINT|EXECPATH|SSE_PORT|SESSION_(ID|ATTENDED|ACCESS_TOKEN)|(CHILD|MESSAGING|PERSONS|STARTER)_\w+))$/,
  toolCallVariables: ['CLAUDECODE'],
  homeVariable: HOME_VARIABLE,
  home: (environment) => environment.get(HOME_VARIABLE) || join(homeFolder(environment), '.claude'),

  // Without this, Left on an empty prompt moves the session into a daemon. The commands that need one keep it.
  isolation: ({ args }) => ({ flags: [], variables: asksForDaemon(args) ? [] : [[NO_AGENT_VIEW, '1']] }),
  serverCalls: {
    options: [...CLOUD_OPTIONS, '--remote', '--tmux'],
    commands: ['ultrareview'],
    commandOf: (args) => firstWord(parseClaude(args)),
  },
  usesDaemon({ args, environment }) {
    if (hasOption(args, ...CLOUD_OPTIONS)) return false;
    const isIsolated = /^(1|true|yes|on)$/i.test(environment.get(NO_AGENT_VIEW) ?? '');
    return asksForDaemon(args) || (isInteractive(args) && !isIsolated);
  },
  isDaemon: ([first, second]) => (first === 'daemon' && second === 'run') || first === 'bg-pty-host',
  stopDaemonCommand: 'claude daemon stop --any',

  // Without the "=", each of these flags would also take a prompt that follows. The server inherits all variables.
  // Without alwaysLoad, the model would have to search for the tools.
  mcpArguments: ({ name, command, args }, own) =>
    hasSubcommand(own)
      ? []
      : [
          `--mcp-config=${JSON.stringify({ mcpServers: { [name]: { command, args, alwaysLoad: true } } })}`,
          `--allowedTools=mcp__${name}`,
        ],

  hooks,
  rulesFolder: '.claude/rules',

  isOneShot,
  isModelJob: (args) => optionsNamed(parseClaude(args), '-p', '--print', '--bg', '--background').length > 0,
  choosesConversation: (args) =>
    isInteractive(args) && optionsNamed(parseClaude(args), '-c', '--continue', '-r', '--resume').length > 0,
  canResume: (args) =>
    isInteractive(args) && optionsNamed(parseClaude(args), ...CHOOSES_CONVERSATION).length === 0,
  resumeWord: '--resume',
  firstPrompt,
  carriedSettings,
  relaunch,
  conversationsOf,
  workplaceFiles,
  findTranscript,
  findUndone,
  readTranscriptLine,
  callsOfHelpers,
  helperTranscripts,

  heldInMemory: (launch) => [...timers(launch), ...sessionSettings(launch)],
  usage,

  screen,
  stopHelpersKeys: ['ctrl-x', 'ctrl-k', 'ctrl-x', 'ctrl-k'],
  toPastes(text) {
    const pieces = text.match(SHORT_PASTE) ?? [];
    return pieces.length > MOST_PASTES ? [text] : pieces;
  },

  trustFile: (environment) => join(environment.get(HOME_VARIABLE) || homeFolder(environment), '.claude.json'),
  trustsGitFolders: true,
  withTrust(text, folder) {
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
};

function asksForDaemon(args: readonly string[]): boolean {
  return hasOption(args, '--bg', '--background') || /^(agents|attach|daemon|respawn)$/.test(args[0] ?? '');
}
