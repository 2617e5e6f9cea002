import { join } from 'node:path';
import * as v from 'valibot';
import { asShape } from '../../base/json.js';
import type { Adapter } from '../adapter.js';
import { undecidedCallsIn } from '../helper-calls.js';
import { hasOption } from '../options.js';
import { homeFolder } from '../program-files.js';
import { commandOf, hasScreen, isOneShot, REMOTE_OPTIONS } from './arguments.js';
import {
  conversationsOf,
  findPart,
  findTranscript,
  helperTranscripts,
  offshootsIn,
  readHeading,
  workplaceFiles,
} from './conversations.js';
import { hooks } from './hooks.js';
import { carriedSettings, firstPrompt, relaunch } from './relaunch.js';
import { screen } from './screen.js';
import { runningScripts } from './scripts.js';
import { sessionSettings } from './session-settings.js';
import { readTranscriptLine } from './transcript.js';
import { usage } from './usage.js';

const HOME_VARIABLE = 'CODEX_HOME';
/** The bare socket is the shared daemon's. */
const DAEMON_ADDRESS = /^(--remote=)?unix:\/\/$/;

export const codex: Adapter = {
  name: 'codex',
  title: 'Codex',
  packageName: 'codex',
  markers:
    /^CODEX_(THREAD_ID|SESSION_ID|TOOL_CALL_\w+|PERMISSION_PROFILE|SANDBOX(_\w+)?|CI|VERSION|MANAGED_\w+)$/,
  toolCallVariables: ['CODEX_THREAD_ID', 'CODEX_SANDBOX_NETWORK_DISABLED'],
  homeVariable: HOME_VARIABLE,
  home: (environment) => environment.get(HOME_VARIABLE) || join(homeFolder(environment), '.codex'),

  isolation: ({ args }) => ({ flags: wouldJoinDaemon(args) ? ['--no-daemon'] : [], variables: [] }),
  serverCalls: { options: REMOTE_OPTIONS, commands: ['cloud'], commandOf, unless: DAEMON_ADDRESS },
  usesDaemon({ args }) {
    if (args.some((word) => DAEMON_ADDRESS.test(word))) return true;
    if (hasOption(args, ...REMOTE_OPTIONS)) return false;
    return wouldJoinDaemon(args) || /^(queue|remote-control)$/.test(commandOf(args) ?? '');
  },
  isDaemon: (args) =>
    args[0] === 'app-server' && args.some((word) => /^(--managed-daemon|(--listen=)?unix:\/\/)$/.test(word)),
  stopDaemonCommand: 'codex app-server daemon stop',

  usesLoginShell: true,
  // JSON's strings and lists are TOML's too.
  mcpArguments({ name, command, args, variables }) {
    const settings = { command, args, env_vars: variables, default_tools_approval_mode: 'approve' };
    const table = Object.entries(settings).map(([key, value]) => `${key}=${JSON.stringify(value)}`);
    return [`--config=mcp_servers.${name}={${table.join()}}`];
  },

  hooks,

  isOneShot,
  isModelJob: (args) => /^(e|exec|review|cloud|queue)$/.test(commandOf(args) ?? ''),
  choosesConversation: (args) => commandOf(args) === 'resume',
  canResume: (args) => commandOf(args) === undefined && !hasOption(args, ...REMOTE_OPTIONS),
  resumeWord: 'resume',
  firstPrompt,
  carriedSettings,
  relaunch,
  conversationLock: (home, id) => join(home, 'thread-writer-locks', `${id}.lock`),
  conversationsOf,
  workplaceFiles,
  findTranscript,
  findPart,
  offshootsIn,
  readTranscriptLine,
  helperTranscripts,
  callsOfHelpers(transcript, sinceMs, ids) {
    const home = transcript.slice(0, transcript.lastIndexOf('/sessions/'));
    return undecidedCallsIn(
      codex,
      ids.flatMap((id) => findTranscript(home, id) ?? []),
      sinceMs,
    );
  },

  // It also keeps the conversation in its databases. --force only spares the question.
  deleteConversation: (home, id) => ({ args: ['delete', '--force', id], variables: [[HOME_VARIABLE, home]] }),

  baseOf(transcript) {
    const base = readHeading(transcript)?.history_base;
    return base ? { id: base.thread_id, bytes: base.end_byte_offset } : undefined;
  },

  heldInMemory: (launch) => [...runningScripts(launch), ...sessionSettings(launch)],
  usage,

  screen,
  toPastes: (text) => [text],
  hasOnlyExactCommands: true,

  trustFile: (environment) => join(codex.home(environment), 'config.toml'),
  async withTrust(text = '', folder) {
    const { parse, stringify, TomlError } = await import('smol-toml');
    const projectIn = (toml: string): unknown => {
      try {
        return asShape(
          v.record(v.string(), v.unknown()),
          parse(toml, { integersAsBigInt: 'asNeeded' }).projects,
        )?.[folder];
      } catch (error) {
        throw error instanceof TomlError ? new SyntaxError(error.message.split('\n')[0]) : error;
      }
    };
    const project = projectIn(text);
    if (v.is(v.object({ trust_level: v.literal('trusted') }), project)) return text;
    if (project !== undefined) throw new SyntaxError(`it lists ${folder} already, but not as trusted`);
    // Appended, since writing the whole file anew would lose its comments.
    const added = `${text}${text === '' ? '' : '\n'}${stringify({ projects: { [folder]: { trust_level: 'trusted' } } }).trimEnd()}\n`;
    projectIn(added);
    return added;
  },
};

function wouldJoinDaemon(args: readonly string[]): boolean {
  const optsOut = hasOption(args, '--no-daemon', ...REMOTE_OPTIONS, '-h', '--help', '-V', '--version');
  return !optsOut && hasScreen(args);
}
