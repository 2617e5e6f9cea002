import fs from 'node:fs';
import { basename, join } from 'node:path';
import * as v from 'valibot';
import { ifPresent, tolerate } from '../base/errors.js';
import { listFolder, withDescriptor } from '../base/files.js';
import { asShape } from '../base/json.js';
import { readOpenFiles } from '../platform/invocation.js';
import type { Adapter, TranscriptItem } from './adapter.js';
import { commandOf, hasScreen, isOneShot } from './codex-arguments.js';
import { readHeading } from './codex-heading.js';
import { carriedSettings, firstPrompt, relaunch } from './codex-relaunch.js';
import { hasOption, homeFolder } from './options.js';

const UUID = '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}';
const LOCK = new RegExp(`/thread-writer-locks/(${UUID})\\.lock$`);
const TRANSCRIPT = new RegExp(`/rollout-[^/]*-(${UUID})\\.jsonl$`);
const HEADING_BYTES = 2048;

const ITEM = v.object({
  type: v.string(),
  content: v.optional(v.unknown()),
  command: v.fallback(v.optional(v.array(v.string())), undefined),
});
const PARTS = v.array(v.object({ text: v.optional(v.string()) }));
const EVENT = v.object({
  type: v.string(),
  item: v.optional(ITEM),
  message: v.optional(v.unknown()),
  error: v.fallback(v.nullish(v.object({ message: v.string() })), null),
});

export const codex: Adapter = {
  name: 'codex',
  markers:
    /^CODEX_(THREAD_ID|SESSION_ID|TOOL_CALL_\w+|PERMISSION_PROFILE|SANDBOX(_\w+)?|CI|VERSION|MANAGED_\w+)$/,
  home: (environment) => environment.get('CODEX_HOME') || join(homeFolder(environment), '.codex'),

  isolation: ({ args }) => ({ flags: wouldJoinDaemon(args) ? ['--no-daemon'] : [], variables: [] }),
  worksElsewhere({ args }) {
    if (args.some((word) => /^(--remote=)?unix:\/\/$/.test(word))) return 'daemon';
    if (hasOption(args, '--remote', '--cloud')) return 'remote';
    return wouldJoinDaemon(args) || /^(queue|remote-control)$/.test(commandOf(args) ?? '') ? 'daemon' : null;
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

  isOneShot,
  isModelJob: (args) => /^(e|exec|review|cloud|queue)$/.test(commandOf(args) ?? ''),
  choosesConversation: (args) => commandOf(args) === 'resume',
  canResume: (args) => commandOf(args) === undefined && !hasOption(args, '--remote', '--cloud'),
  resumeWord: 'resume',
  firstPrompt,
  carriedSettings,
  relaunch,
  conversationLock: (home, id) => join(home, 'thread-writer-locks', `${id}.lock`),

  // It holds a conversation's lock from the start, its transcript from the first prompt, and both until it ends.
  conversationsOf({ pid }) {
    // A transcript that it only reads is another conversation's.
    const files =
      readOpenFiles(pid, (path, isWritable) => LOCK.test(path) || (TRANSCRIPT.test(path) && isWritable())) ??
      [];
    const idOf = (path: string): string | undefined => (LOCK.exec(path) ?? TRANSCRIPT.exec(path))?.[1];
    return [...new Set(files.flatMap((path) => idOf(path) ?? []))].flatMap((id) => {
      const own = files.filter((path) => idOf(path) === id);
      const transcript = own.find((path) => TRANSCRIPT.test(path)) ?? null;
      if (transcript !== null && isSubagent(transcript)) return [];
      const activeAtMs = Math.max(...own.map((path) => ifPresent(() => fs.statSync(path))?.mtimeMs ?? 0));
      return { id, transcript, activeAtMs };
    });
  },

  // It also keeps the conversation in its databases. --force only spares the question.
  deleteConversation: (home, id) => ({ args: ['delete', '--force', id], variables: [['CODEX_HOME', home]] }),

  findTranscript(home, id) {
    const below = (folder: string): string[] =>
      (tolerate(['ENOTDIR'], () => listFolder(folder)) ?? []).map((name) => join(folder, name));
    for (const day of below(join(home, 'sessions')).flatMap(below).flatMap(below).reverse()) {
      const found = below(day).find((path) => basename(path).endsWith(`-${id}.jsonl`));
      if (found) return found;
    }
    return undefined;
  },

  baseOf(transcript) {
    const base = readHeading(transcript)?.history_base;
    return base ? { id: base.thread_id, bytes: base.end_byte_offset } : undefined;
  },

  readTranscriptLine(line) {
    const at = typeof line.timestamp === 'string' ? line.timestamp : null;
    if (typeof line.type !== 'string' || typeof line.payload !== 'object') return undefined;
    if (line.type !== 'event_msg') return [];
    const event = asShape(EVENT, line.payload);
    switch (event?.type) {
      case undefined:
        return [];
      case 'item_completed':
        return (event.item && readItem(event.item, at)) ?? 'malformed';
      case 'user_message':
      case 'agent_message': {
        const role = event.type === 'user_message' ? 'user' : 'assistant';
        return typeof event.message === 'string' ? [{ role, text: event.message, at }] : 'malformed';
      }
      case 'task_complete':
        return [
          ...(event.error ? [{ role: 'error', text: event.error.message, at } as const] : []),
          { role: 'turn-end', at },
        ];
      case 'turn_aborted':
        return [
          { role: 'note', text: 'interrupted', at },
          { role: 'turn-end', at },
        ];
      default:
        return [];
    }
  },

  // Menus mark their choice with the same sign, but hide the cursor. Earlier prompts have a dim one.
  findInputBox(screen) {
    const { lines, cursor } = screen;
    const row = lines.findLastIndex((line, index) => index <= cursor.row && /^\S/.test(line));
    // On a true-colour terminal, Codex draws Braille dots as stars in the blank cells of the box.
    const hasSign = /^[›»!]([\s\u2800-\u28ff]|$)/.test(lines[row] ?? '');
    const isBox = cursor.isVisible && hasSign && !screen.isDim(row, 0);
    if (!isBox) return undefined;
    return { start: { row, column: 2 }, lastRow: cursor.row };
  },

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
  const optsOut = hasOption(args, '--no-daemon', '--remote', '--cloud', '-h', '--help', '-V', '--version');
  return !optsOut && hasScreen(args);
}

/** The first line says who started the conversation, ahead of pages of instructions. */
function isSubagent(transcript: string): boolean {
  const heading = Buffer.alloc(HEADING_BYTES);
  ifPresent(() => withDescriptor(transcript, 'r', (fd) => fs.readSync(fd, heading)));
  return /"source":\{"(subagent|internal)"|"thread_source":"subagent"/.test(heading.toString());
}

function readItem(
  { type, content, command }: v.InferOutput<typeof ITEM>,
  at: string | null,
): TranscriptItem[] | undefined {
  if (type === 'Reasoning') return [];
  if (type !== 'UserMessage' && type !== 'AgentMessage')
    return [{ role: 'tool', text: command?.at(-1) ?? type, at }];
  const text = asShape(PARTS, content)
    ?.map((part) => part.text ?? '')
    .join('');
  return text === undefined ? undefined : [{ role: type === 'UserMessage' ? 'user' : 'assistant', text, at }];
}
