import fs from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { ifPresent, tolerate } from '../base/errors.js';
import { listFolder } from '../base/files.js';
import { asShape, parseJsonObject } from '../base/json.js';
import type { Adapter, TranscriptItem, TranscriptRole } from './adapter.js';
import { hasSubcommand, isInteractive, isOneShot, parseClaude } from './claude-arguments.js';
import { carriedSettings, firstPrompt, relaunch } from './claude-relaunch.js';
import { hasOption, homeFolder, optionsNamed } from './options.js';

const NO_AGENT_VIEW = 'CLAUDE_CODE_DISABLE_AGENT_VIEW';
const CHOOSES_CONVERSATION = [
  '-c',
  '--continue',
  '-r',
  '--resume',
  '--from-pr',
  '--teleport',
  '--cloud',
  '--environment',
];

// A longer paste, or one of three lines, reaches the model marked as somebody else's words.
const SHORT_PASTE = /[^\n]{1,350}\n?|\n/gu;
// Each paste redraws the box, so a very long text goes as one all the same.
const MOST_PASTES = 500;

/** `sessions/<pid>.json`, which it rewrites when the conversation changes, as on /clear. */
const SESSION = v.object({
  sessionId: v.pipe(v.string(), v.uuid()),
  cwd: v.optional(v.string()),
  procStart: v.optional(v.string()),
});

const CONTENT = v.union([
  v.string(),
  v.array(
    v.object({
      type: v.string(),
      text: v.optional(v.string()),
      name: v.optional(v.string()),
      input: v.optional(v.unknown()),
    }),
  ),
]);
const MESSAGE = v.object({
  message: v.object({ id: v.optional(v.string()), content: CONTENT }),
  isApiErrorMessage: v.optional(v.boolean()),
  isCompactSummary: v.optional(v.boolean()),
  rowSource: v.optional(v.string()),
  origin: v.optional(v.object({ kind: v.string() })),
});
const QUEUED_PROMPT = v.object({ type: v.literal('queued_command'), prompt: v.string() });

export const claude: Adapter = {
  name: 'claude',
  markers:
    /^(AI_AGENT|CLAUDECODE|CLAUDE_(PID|EFFORT|ENV_FILE|PROJECT_DIR)|CLAUDE_CODE_(ENTRYPOINT|EXECPATH|SSE_PORT|SESSION_(ID|ATTENDED|ACCESS_TOKEN)|(CHILD|MESSAGING|PERSONS|STARTER)_\w+))$/,
  home: (environment) => environment.get('CLAUDE_CONFIG_DIR') || join(homeFolder(environment), '.claude'),

  // Without this, Left on an empty prompt moves the session into a daemon. The commands that need one keep it.
  isolation: ({ args }) => ({ flags: [], variables: asksForDaemon(args) ? [] : [[NO_AGENT_VIEW, '1']] }),
  worksElsewhere({ args, environment }) {
    if (hasOption(args, '--cloud', '--environment')) return 'remote';
    if (asksForDaemon(args)) return 'daemon';
    const isIsolated = /^(1|true|yes|on)$/i.test(environment.get(NO_AGENT_VIEW) ?? '');
    return isInteractive(args) && !isIsolated ? 'daemon' : null;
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

  conversationsOf({ pid, startTicks }, home) {
    const text = ifPresent(() => fs.readFileSync(join(home, 'sessions', `${pid}.json`), 'utf8'));
    const session = asShape(SESSION, parseJsonObject(text ?? ''));
    // A killed process leaves its file behind, for the next one with that pid.
    if (!session || (session.procStart ?? String(startTicks)) !== String(startTicks)) return [];
    return [{ id: session.sessionId, transcript: null, folder: session.cwd, activeAtMs: 0 }];
  },

  findTranscript: (home, id) =>
    listFolder(join(home, 'projects'))
      .map((project) => join(home, 'projects', project, `${id}.jsonl`))
      .find((path) => tolerate(['ENOENT', 'ENOTDIR'], () => fs.statSync(path))),

  readTranscriptLine(line) {
    const at = typeof line.timestamp === 'string' ? line.timestamp : null;
    if (typeof line.type !== 'string' || typeof line.sessionId !== 'string') return undefined;
    if (line.isSidechain === true || line.isMeta === true) return [];
    if (line.subtype === 'turn_duration') return [{ role: 'turn-end', at }];
    const queued = asShape(QUEUED_PROMPT, line.attachment);
    if (queued) return [{ role: 'user', text: queued.prompt, at }];
    if (line.type !== 'user' && line.type !== 'assistant') return [];

    const entry = asShape(MESSAGE, line);
    if (!entry) return 'malformed';
    const { id: messageId, content } = entry.message;
    const role = roleOf(line.type, entry);
    return (typeof content === 'string' ? [{ type: 'text', text: content }] : content).flatMap(
      (block): TranscriptItem[] => {
        if (block.type === 'text') return [{ role, text: readable(block.text ?? ''), at, messageId }];
        const isCall = block.type === 'tool_use' && 'name' in block;
        return isCall ? [{ role: 'tool', text: `${block.name} ${JSON.stringify(block.input)}`, at }] : [];
      },
    );
  },

  findInputBox({ lines }) {
    const isRule = (line = ''): boolean => line.startsWith('──');
    const row = lines.findLastIndex((line, index) => /^[❯>!](\s|$)/.test(line) && isRule(lines[index - 1]));
    const ruleBelow = lines.findIndex((line, index) => index > row && isRule(line));
    return row < 0 || ruleBelow < 0 ? undefined : { start: { row, column: 2 }, lastRow: ruleBelow - 1 };
  },

  toPastes(text) {
    const pieces = text.match(SHORT_PASTE) ?? [];
    return pieces.length > MOST_PASTES ? [text] : pieces;
  },

  trustFile: (environment) =>
    join(environment.get('CLAUDE_CONFIG_DIR') || homeFolder(environment), '.claude.json'),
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

/** It files its own notices, such as an interruption, under the user's name. */
function roleOf(type: 'user' | 'assistant', entry: v.InferOutput<typeof MESSAGE>): TranscriptRole {
  if (type === 'assistant') return entry.isApiErrorMessage ? 'error' : 'assistant';
  const isNotice =
    entry.isCompactSummary || entry.rowSource === 'harness' || (entry.origin?.kind ?? 'human') !== 'human';
  return isNotice ? 'note' : 'user';
}

/** A slash command is stored as markup. */
function readable(text: string): string {
  const name = /^(?:<command-message>.*\s*)?<command-name>(.*)<\/command-name>/.exec(text)?.[1];
  return name === undefined
    ? text
    : `${name} ${/<command-args>(.*)<\/command-args>/s.exec(text)?.[1] ?? ''}`.trim();
}
