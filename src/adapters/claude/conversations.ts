import fs from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { ifPresent, tolerate } from '../../base/errors.js';
import { listFolder } from '../../base/files.js';
import { asShape, parseJsonObject } from '../../base/json.js';
import { type ProcessId, readStat } from '../../platform/proc.js';
import type { OpenConversation, WorkplaceFile } from '../adapter.js';
import { ABSOLUTE_PATH, firstLines } from '../program-files.js';

const TRANSCRIPT = /\/projects\/[^/]+\/([0-9a-f-]{36})\.jsonl$/;
const SESSION_BYTES = 64 * 1024;
const UUID = v.pipe(v.string(), v.uuid());
const LINE = v.object({ cwd: ABSOLUTE_PATH });
const SETTING = v.object({
  type: v.picklist([
    'mode',
    'permission-mode',
    'atis-latch',
    'api-request-route',
    'ai-title',
    'file-history-snapshot',
  ]),
});
const SESSION = v.object({
  sessionId: v.optional(v.string()),
  cwd: v.optional(ABSOLUTE_PATH),
  procStart: v.optional(v.string()),
});

/** It rewrites this file when the conversation changes, as on /clear. */
function sessionPath(home: string, pid: number): string {
  return join(home, 'sessions', `${pid}.json`);
}

function readSession(path: string, startTicks: number): ReturnType<WorkplaceFile['read']> {
  const session = asShape(SESSION, parseJsonObject(firstLines(path, SESSION_BYTES).join('\n')));
  if (!session) return 'unreadable';
  // A killed process leaves its file behind, for the next one with that pid.
  const isStale = session.procStart !== undefined && session.procStart !== String(startTicks);
  return isStale ? undefined : { id: session.sessionId, cwd: session.cwd };
}

export function conversationsOf({ pid, startTicks }: ProcessId, home: string): OpenConversation[] {
  const session = ifPresent(() => readSession(sessionPath(home, pid), startTicks));
  if (typeof session !== 'object' || !v.is(UUID, session.id)) return [];
  return [{ id: session.id, transcript: null, folder: session.cwd, activeAtMs: 0 }];
}

export function workplaceFiles(pid: number, homes: string[], openFiles: string[]): WorkplaceFile[] {
  const sessions = homes.map((home) => sessionPath(home, pid));
  const transcripts = openFiles.filter((path) => TRANSCRIPT.test(path));
  return [
    ...sessions.map((path) => ({ path, read: () => readLiveSession(path, pid) })),
    ...transcripts.map((path) => ({ path, read: () => readTranscriptStart(path) })),
  ];
}

function readLiveSession(path: string, pid: number): ReturnType<WorkplaceFile['read']> {
  const stat = fs.statSync(path, { throwIfNoEntry: false }) && readStat(pid);
  return stat && !stat.isDead ? readSession(path, stat.startTicks) : undefined;
}

/** It has no heading, but the lines of a conversation that has begun each name the folder. */
function readTranscriptStart(path: string): ReturnType<WorkplaceFile['read']> {
  const id = TRANSCRIPT.exec(path)?.[1];
  for (const line of firstLines(path)) {
    const cwd = asShape(LINE, parseJsonObject(line))?.cwd;
    if (cwd !== undefined) return { id, cwd };
  }
  return { id };
}

/** A crash may leave only the settings that come before the first prompt, and Claude Code refuses to resume those. */
export function isResumable(transcript: string): boolean {
  if (fs.statSync(transcript).size > SESSION_BYTES) return true;
  const lines = firstLines(transcript, SESSION_BYTES).filter(Boolean).map(parseJsonObject);
  // There are many kinds of setting, but none has what each part of a conversation has.
  const mayBeSaid = (line: object | undefined): boolean => !line || 'uuid' in line || 'message' in line;
  // One known setting shows that the format is still the one in which that holds.
  return lines.some(mayBeSaid) || !lines.some((line) => v.is(SETTING, line));
}

export function findTranscript(home: string, id: string): string | undefined {
  return listFolder(join(home, 'projects'))
    .map((project) => join(home, 'projects', project, `${id}.jsonl`))
    .find((path) => tolerate(['ENOENT', 'ENOTDIR'], () => fs.statSync(path)));
}

export function subagentsFolder(transcript: string): string {
  return join(transcript.replace(/\.jsonl$/, ''), 'subagents');
}

export function helperTranscripts(_: ProcessId, transcripts: string[]): string[] {
  return transcripts.flatMap((transcript) => {
    const folder = subagentsFolder(transcript);
    const names = ifPresent(() => fs.readdirSync(folder, { recursive: true, encoding: 'utf8' })) ?? [];
    return names.filter((name) => name.endsWith('.jsonl')).map((name) => join(folder, name));
  });
}
