import fs from 'node:fs';
import { basename, join } from 'node:path';
import * as v from 'valibot';
import { ifPresent, tolerate } from '../../base/errors.js';
import { listFolder } from '../../base/files.js';
import { asShape, parseJsonObject } from '../../base/json.js';
import { readOpenFiles } from '../../platform/invocation.js';
import type { ProcessId } from '../../platform/proc.js';
import type { OpenConversation, WorkplaceFile } from '../adapter.js';
import { ABSOLUTE_PATH, firstLines } from '../program-files.js';

const UUID = '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}';
const LOCK = new RegExp(`/thread-writer-locks/(${UUID})\\.lock$`);
const TRANSCRIPT = new RegExp(`/rollout-[^/]*-(${UUID})(?:_${UUID})?\\.jsonl$`);
/** A name in a form that is not known must still keep its folder from being reclaimed. */
const ANY_TRANSCRIPT = /\/rollout-[^/]*\.jsonl$/;
const SOURCE_BYTES = 2048;

const HEADING = v.object({
  type: v.literal('session_meta'),
  payload: v.object({
    id: v.optional(v.string()),
    cwd: ABSOLUTE_PATH,
    /** A fork's transcript has only what was said since. The rest is the start of another. */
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
  return toHeading(ifPresent(() => firstLines(transcript))?.[0]);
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
    const transcript = own.find((path) => TRANSCRIPT.test(path)) ?? null;
    if (transcript !== null && isSubagent(transcript)) return [];
    const activeAtMs = Math.max(...own.map((path) => ifPresent(() => fs.statSync(path))?.mtimeMs ?? 0));
    return { id, transcript, activeAtMs };
  });
}

/** The first line says who started the conversation, ahead of pages of instructions. */
function isSubagent(transcript: string): boolean {
  const [start = ''] = ifPresent(() => firstLines(transcript, SOURCE_BYTES)) ?? [];
  return /"source":\{"(subagent|internal)"|"thread_source":"subagent"/.test(start);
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

export function findTranscript(home: string, id: string): string | undefined {
  const below = (folder: string): string[] =>
    (tolerate(['ENOTDIR'], () => listFolder(folder)) ?? []).map((name) => join(folder, name));
  for (const day of below(join(home, 'sessions')).flatMap(below).flatMap(below).reverse()) {
    const found = below(day).find((path) => basename(path).endsWith(`-${id}.jsonl`));
    if (found) return found;
  }
  return undefined;
}
