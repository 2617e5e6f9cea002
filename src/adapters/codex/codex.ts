import { join } from 'node:path';
import * as v from 'valibot';
import { asShape } from '../../base/json.js';
import type { AdapterCode } from '../adapter.js';
import { undecidedCallsIn } from '../helper-calls.js';
import { hasOption } from '../options.js';
import { homeFolder } from '../program-files.js';
import { CODEX_ARGUMENTS, REMOTE_OPTIONS } from './arguments.js';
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
import { runningScripts } from './scripts.js';
import { sessionSettings } from './session-settings.js';
import { readTranscriptLine } from './transcript.js';
import { usage } from './usage.js';

const HOME_VARIABLE = 'CODEX_HOME';
/** The bare socket is the shared daemon's. */
const DAEMON_ADDRESS = /^(--remote=)?unix:\/\/$/;

export const codex = {
  isolation: ({ args }) => ({ flags: wouldJoinDaemon(args) ? ['--no-daemon'] : [], variables: [] }),
  usesDaemon({ args }) {
    if (args.some((word) => DAEMON_ADDRESS.test(word))) return true;
    if (hasOption(args, ...REMOTE_OPTIONS)) return false;
    return wouldJoinDaemon(args) || /^(queue|remote-control)$/.test(CODEX_ARGUMENTS.commandOf(args) ?? '');
  },
  isDaemon: (args) =>
    args[0] === 'app-server' && args.some((word) => /^(--managed-daemon|(--listen=)?unix:\/\/)$/.test(word)),
  stopDaemonCommand: 'codex app-server daemon stop',

  // JSON's strings and lists are TOML's too.
  equip(_, { mcp }) {
    if (!mcp) return { options: [], variables: [] };
    const { name, command, args, variables } = mcp;
    const settings = { command, args, env_vars: variables, default_tools_approval_mode: 'approve' };
    const table = Object.entries(settings).map(([key, value]) => `${key}=${JSON.stringify(value)}`);
    return { options: [[`--config=mcp_servers.${name}={${table.join()}}`]], variables: [] };
  },

  hooks,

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
      { name: 'codex', readTranscriptLine },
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

  trust: {
    file: (environment) =>
      join(environment.get(HOME_VARIABLE) || join(homeFolder(environment), '.codex'), 'config.toml'),
    async add(text = '', folder) {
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
  },
} satisfies AdapterCode;

function wouldJoinDaemon(args: readonly string[]): boolean {
  const optsOut = hasOption(args, '--no-daemon', ...REMOTE_OPTIONS, '-h', '--help', '-V', '--version');
  return !optsOut && /^(resume|fork|agents|)$/.test(CODEX_ARGUMENTS.commandOf(args) ?? '');
}
