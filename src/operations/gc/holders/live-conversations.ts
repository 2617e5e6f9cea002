import fs from 'node:fs';
import { isAbsolute, join } from 'node:path';
import * as v from 'valibot';
import { ADAPTERS } from '../../../adapters/adapters.js';
import { errnoOf, messageOf, tolerate } from '../../../base/errors.js';
import { withDescriptor } from '../../../base/files.js';
import { asShape, parseJsonObject } from '../../../base/json.js';
import { readEnvironment, readOpenFiles } from '../../../platform/invocation.js';
import { listPids, readStat } from '../../../platform/proc.js';
import { isInside } from '../../../supervisor/render/paths.js';
import { realPathOf } from './borrowed.js';

/* A conversation may work in one folder while its process sits in another, as in Codex's daemon. */

const CODEX_TRANSCRIPT = /\/rollout-[^/]*\.jsonl$/;
const CLAUDE_TRANSCRIPT = /\/projects\/[^/]+\/([0-9a-f-]{36})\.jsonl$/;
const HEADING_BYTES = 1024 * 1024;

const FOLDER = v.pipe(v.string(), v.check(isAbsolute));
const CODEX_HEADING = v.object({
  type: v.literal('session_meta'),
  payload: v.object({ id: v.optional(v.string()), cwd: FOLDER }),
});
const CLAUDE_LINE = v.object({ cwd: FOLDER });
const CLAUDE_SESSION = v.object({
  sessionId: v.optional(v.string()),
  cwd: v.optional(FOLDER),
  procStart: v.optional(v.string()),
});

export interface LiveConversation {
  /** As a reason names it. */
  holder: string;
  id?: string | undefined;
  cwd?: string | undefined;
}

export interface LiveConversations {
  found: LiveConversation[];
  /** Why one of this user's conversations may be anywhere. */
  doubts: string[];
}

type Metadata = Omit<LiveConversation, 'holder'> | 'unreadable' | undefined;

/** Every Claude Code and Codex conversation that a process has open, whoever started it. */
export function findLiveConversations(): LiveConversations {
  const result: LiveConversations = { found: [], doubts: [] };
  const own = new Map(Object.entries(process.env).map(([name, value = '']) => [name, value]));
  const ownHomes = Object.values(ADAPTERS).map((adapter) => realPathOf(adapter.home(own)));
  for (const pid of listPids()) {
    const environment = readEnvironment(pid) ?? own;
    const add = (program: string, path: string, read: () => Metadata): void => {
      const holder = `the ${program} conversation of pid ${pid}`;
      let problem = `${path} does not say where it works`;
      try {
        const metadata = tolerate(['ENOENT', 'ENOTDIR'], read);
        if (metadata !== 'unreadable') return void (metadata && result.found.push({ holder, ...metadata }));
      } catch (error) {
        if (errnoOf(error) === undefined) throw error;
        problem = messageOf(error);
      }
      // Like the open files that Linux hides, what cannot be read in another user's home blocks nothing.
      if (environment.get('HOME') === own.get('HOME') || ownHomes.some((home) => isInside(home, path)))
        result.doubts.push(`${holder} may work anywhere: ${problem}`);
    };
    for (const home of new Set([environment, own].map((one) => ADAPTERS.claude.home(one)))) {
      const path = join(home, 'sessions', `${pid}.json`);
      add('Claude Code', path, () => readClaudeSession(path, pid));
    }
    for (const path of new Set(readOpenFiles(pid)))
      if (CODEX_TRANSCRIPT.test(path)) add('Codex', path, () => readCodexHeading(path));
      else if (CLAUDE_TRANSCRIPT.test(path)) add('Claude Code', path, () => readClaudeHeading(path));
  }
  return result;
}

/** The first lines of a file, and never more than a heading can be long. */
function firstLines(path: string): string[] {
  const buffer = Buffer.allocUnsafe(HEADING_BYTES);
  const flags = fs.constants.O_RDONLY | fs.constants.O_NONBLOCK;
  const length = fs.statSync(path).isFile()
    ? withDescriptor(path, flags, (fd) => fs.readSync(fd, buffer))
    : 0;
  return buffer.toString('utf8', 0, length).split('\n').filter(Boolean);
}

function readClaudeSession(path: string, pid: number): Metadata {
  if (!fs.statSync(path, { throwIfNoEntry: false })) return undefined;
  const session = asShape(CLAUDE_SESSION, parseJsonObject(firstLines(path).join('\n')));
  const stat = readStat(pid);
  if (!stat || stat.isDead) return undefined;
  if (!session) return 'unreadable';
  // A killed process leaves its file behind, for the next one with that pid.
  const isStale = session.procStart !== undefined && session.procStart !== String(stat.startTicks);
  return isStale ? undefined : { id: session.sessionId, cwd: session.cwd };
}

function readCodexHeading(path: string): Metadata {
  const [line] = firstLines(path);
  if (line === undefined) return undefined;
  return asShape(CODEX_HEADING, parseJsonObject(line))?.payload ?? 'unreadable';
}

/** It has no heading, but the lines of a conversation that has begun each name the folder. */
function readClaudeHeading(path: string): Metadata {
  const id = CLAUDE_TRANSCRIPT.exec(path)?.[1];
  for (const line of firstLines(path)) {
    const cwd = asShape(CLAUDE_LINE, parseJsonObject(line))?.cwd;
    if (cwd !== undefined) return { id, cwd };
  }
  return { id };
}
