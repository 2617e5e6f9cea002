import fs from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { ifPresent } from '../../base/errors.js';
import { pathsIn } from '../../base/files.js';
import { asShape, parseJsonObject } from '../../base/json.js';
import { readOpenFiles } from '../../platform/invocation.js';
import type { ProcessId } from '../../platform/proc.js';
import type { Offshoot, OpenConversation, WorkplaceFile } from '../adapter.js';
import { ABSOLUTE_PATH, firstLines } from '../program-files.js';
import { isCompressed, linesOf, partIdOf } from '../transcript-file.js';

/*
 * A conversation starts in sessions/YEAR/MONTH/DAY/rollout-TIME-ID.jsonl. Each rewind leaves that file as it is, and
 * goes on in a new part, rollout-TIME-ID_PART.jsonl. Archiving moves the files to archived_sessions/, and Codex can be
 * set to compress those that have rested for a week.
 */

const UUID = '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}';
const LOCK = new RegExp(`/thread-writer-locks/(${UUID})\\.lock$`);
const TRANSCRIPT = new RegExp(`/rollout-[^/]*-(${UUID})(?:_(${UUID}))?\\.jsonl(?:\\.zst)?$`);
/** A name in a form that is not known must still keep its folder from being reclaimed. */
const ANY_TRANSCRIPT = /\/rollout-[^/]*\.jsonl$/;
const SOURCE_BYTES = 16 * 1024;
const SUBAGENT = /"source":\{"(subagent|internal)"|"thread_source":"subagent"/;
const PARENT = new RegExp(`"(?:parent_thread_id|session_id)":"(${UUID})"`, 'g');
const SIDE_CHAT = /"thread_source":"tui_side_chat"/;

const HEADING = v.object({
  type: v.literal('session_meta'),
  payload: v.object({
    id: v.optional(v.string()),
    cwd: ABSOLUTE_PATH,
    forked_from_id: v.fallback(v.nullish(v.string()), null),
    /** What was said before a fork or a rewind is the start of another file. `thread_id` is that part's id. */
    history_base: v.fallback(
      v.nullish(v.object({ thread_id: v.string(), end_byte_offset: v.number() })),
      null,
    ),
  }),
});
type Heading = v.InferOutput<typeof HEADING>['payload'];

function toHeading(line = ''): Heading | undefined {
  return asShape(HEADING, parseJsonObject(line))?.payload;
}

/** The first line of a transcript. Undefined if the file is gone, or starts in another way. */
export function readHeading(transcript: string): Heading | undefined {
  return toHeading(firstLineOf(transcript));
}

function firstLineOf(transcript: string): string {
  const [line = ''] =
    ifPresent(() => (isCompressed(transcript) ? firstUnpacked : firstLines)(transcript)) ?? [];
  return line;
}

function firstUnpacked(transcript: string): string[] {
  const [line] = linesOf(transcript);
  return line ? [line.toString()] : [];
}

/** It holds a conversation's lock from the start, its transcript from the first prompt, and both until it ends. */
export function conversationsOf({ pid }: ProcessId): OpenConversation[] {
  // A transcript that it only reads is another conversation's.
  const files =
    readOpenFiles(pid, (path, isWritable) => LOCK.test(path) || (TRANSCRIPT.test(path) && isWritable())) ??
    [];
  const idOf = (path: string): string | undefined => (LOCK.exec(path) ?? TRANSCRIPT.exec(path))?.[1];
  return [...new Set(files.flatMap((path) => idOf(path) ?? []))].flatMap((id) => {
    const own = files.filter((path) => idOf(path) === id);
    const transcript = latestOf(own.filter((path) => TRANSCRIPT.test(path))) ?? null;
    // The first line says who started the conversation, ahead of pages of instructions.
    const [start = ''] = (transcript && ifPresent(() => firstLines(transcript, SOURCE_BYTES))) || [];
    if (SUBAGENT.test(start)) return [];
    const activeAtMs = Math.max(...own.map((path) => ifPresent(() => fs.statSync(path))?.mtimeMs ?? 0));
    return { id, transcript, activeAtMs, isSideChat: SIDE_CHAT.test(start) };
  });
}

export function helperTranscripts({ pid }: ProcessId, transcripts: string[]): string[] {
  const written = readOpenFiles(pid, (path, isWritable) => TRANSCRIPT.test(path) && isWritable()) ?? [];
  return written.filter((path) => !transcripts.includes(path));
}

export function workplaceFiles(_pid: number, _homes: string[], openFiles: string[]): WorkplaceFile[] {
  return openFiles
    .filter((path) => ANY_TRANSCRIPT.test(path))
    .map((path) => ({
      path,
      read() {
        const [line] = firstLines(path);
        if (line === undefined) return undefined;
        const heading = toHeading(line);
        return heading ? { id: heading.id, cwd: heading.cwd } : 'unreadable';
      },
    }));
}

export function findTranscript(home: string, id: string, known?: string | null): string | undefined {
  const found = latestOf(storedFiles(home).filter((path) => TRANSCRIPT.exec(path)?.[1] === id));
  return found && known && rankOf(found) < rankOf(known) ? undefined : found;
}

export function findPart(home: string, partId: string): string | undefined {
  return latestOf(storedFiles(home).filter((path) => partIdOf(path) === partId));
}

/** Subagents are left out, since Codex deletes them with their parent. */
export function offshootsIn(home: string): Offshoot[] {
  const files = storedFiles(home);
  const owners = new Map(files.map((path) => [partIdOf(path), TRANSCRIPT.exec(path)?.[1]]));
  return files.flatMap((path) => {
    const line = firstLineOf(path);
    const { id, history_base: base, forked_from_id: origin } = toHeading(line) ?? {};
    const isSideChat = SIDE_CHAT.test(line);
    const parentId = isSideChat ? origin : base && owners.get(base.thread_id);
    return id && parentId && parentId !== id && !SUBAGENT.test(line) ? { id, parentId, isSideChat } : [];
  });
}

export function conversationOfFile(path: string): string | undefined {
  return TRANSCRIPT.exec(path)?.[1];
}

/** The conversation that started it, and the one at the top. None if it is no subagent's transcript. */
export function parentsOfSubagent(path: string): string[] {
  const [start = ''] = isCompressed(path)
    ? [firstLineOf(path)]
    : (ifPresent(() => firstLines(path, SOURCE_BYTES)) ?? []);
  return SUBAGENT.test(start) ? [...start.matchAll(PARENT)].flatMap(([, id]) => id ?? []) : [];
}

function storedFiles(home: string): string[] {
  const days = pathsIn(join(home, 'sessions')).flatMap(pathsIn).flatMap(pathsIn);
  return [...days, join(home, 'archived_sessions')].flatMap(pathsIn).filter((path) => TRANSCRIPT.test(path));
}

/** Parts' ids start with the time, and unlike the time in a file's name, that does not depend on the zone. */
function rankOf(path: string): string {
  return TRANSCRIPT.exec(path)?.[2] ?? '';
}

/** Of one conversation's files. Where a part is there in both forms, Codex takes the plain one. */
function latestOf(paths: string[]): string | undefined {
  const latest = paths.map(rankOf).sort().at(-1);
  const forms = paths.filter((path) => rankOf(path) === latest);
  return forms.find((path) => !isCompressed(path)) ?? forms[0];
}
