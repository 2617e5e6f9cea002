import fs from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { ifPresent, tolerate } from '../../base/errors.js';
import { listIfFolder } from '../../base/files.js';
import { asShape, parseJsonObject } from '../../base/json.js';
import { timeOfTicksMs } from '../../platform/clocks.js';
import { readDeletedFiles, readEnvironment, workingFolderLink } from '../../platform/invocation.js';
import { GONE_OR_PRIVATE, type ProcessId, readStat } from '../../platform/proc.js';
import type { OpenConversation, WorkplaceFile } from '../adapter.js';
import { CONVERSATION_ID } from '../conversation.js';
import { ABSOLUTE_PATH } from '../program-files.js';
import { entriesOf, MARK, readHeading } from './lines.js';

/*
 * Pi keeps no file open, and overwrites its arguments with its name. So tenure's extension holds a note of the
 * conversation. For a Pi that someone else has started, only the times of the session files tell.
 */

export const ORDERS_VARIABLE = 'TENURE_PI';
const NOTE_END = '.pi-note';
const NOTE = v.object({ id: CONVERSATION_ID, transcript: ABSOLUTE_PATH, cwd: ABSOLUTE_PATH });
const BEGINS_WITHIN_MS = 30_000;
// A process's start is known only to the tick, and by another clock.
const CLOCKS_DIFFER_MS = 50;

function readNotes(pid: number): v.InferOutput<typeof NOTE>[] {
  return readDeletedFiles(pid, NOTE_END).flatMap((text) => asShape(NOTE, parseJsonObject(text)) ?? []);
}

/** A Pi that runs without the extension. */
function readStranger(
  pid: number,
): { startedAtMs: number; cwd: string; ownFolder: string | undefined } | undefined {
  const stat = readStat(pid);
  const environment = stat?.name === 'pi' && !stat.isDead ? readEnvironment(pid) : undefined;
  if (!stat || !environment || environment.has(ORDERS_VARIABLE)) return undefined;
  const cwd = tolerate(GONE_OR_PRIVATE, () => fs.readlinkSync(workingFolderLink(pid)));
  const ownFolder = environment.get('PI_CODING_AGENT_SESSION_DIR');
  return cwd === undefined
    ? undefined
    : { startedAtMs: timeOfTicksMs(stat.startTicks) - CLOCKS_DIFFER_MS, cwd, ownFolder };
}

function folderFor(home: string, cwd: string): string {
  return join(home, 'sessions', `--${cwd.slice(1).replace(/[/\\:]/g, '-')}--`);
}

function sessionsIn(folder: string): string[] {
  const names = tolerate(['ENAMETOOLONG'], () => listIfFolder(folder)) ?? [];
  return names.flatMap((name) => (name.endsWith('.jsonl') ? join(folder, name) : []));
}

function allSessions(home: string): string[] {
  return listIfFolder(join(home, 'sessions')).flatMap((name) => sessionsIn(join(home, 'sessions', name)));
}

function changedSince(paths: string[], sinceMs: number): string[] {
  return paths.filter((path) => (ifPresent(() => fs.statSync(path))?.mtimeMs ?? 0) >= sinceMs);
}

export function conversationsOf({ pid }: ProcessId, home: string): OpenConversation[] {
  const noted = readNotes(pid).map(({ id, transcript: path, cwd: folder }) => {
    const transcript = ifPresent(() => fs.statSync(path)) ? path : null;
    return { id, transcript, plannedTranscript: path, folder, activeAtMs: 0 };
  });
  const stranger = noted.length === 0 && readStranger(pid);
  if (!stranger) return noted;
  // Such as a one-shot call among an agent's commands, whose tokens are that agent's.
  const { startedAtMs, cwd, ownFolder = folderFor(home, cwd) } = stranger;
  return changedSince(sessionsIn(ownFolder), startedAtMs).flatMap((transcript) => {
    const heading = ifPresent(() => readHeading(transcript));
    const afterMs = Date.parse(heading?.timestamp ?? '') - startedAtMs;
    const isOwn =
      heading?.cwd === cwd && afterMs >= 0 && afterMs < BEGINS_WITHIN_MS && v.is(CONVERSATION_ID, heading.id);
    return isOwn ? { id: heading.id, transcript, folder: cwd, activeAtMs: 0 } : [];
  });
}

export function workplaceFiles(pid: number, homes: string[], openFiles: string[]): WorkplaceFile[] {
  const note = openFiles.find((path) => path.endsWith(`${NOTE_END} (deleted)`));
  if (note !== undefined)
    return readNotes(pid).map(({ id, cwd }) => ({ path: note, read: () => ({ id, cwd }) }));
  const stranger = readStranger(pid);
  if (!stranger) return [];
  // It may have any session of its own folder open. One of another folder shows only once it has been written to.
  const { startedAtMs, cwd, ownFolder } = stranger;
  const near = [...homes.map((home) => folderFor(home, cwd)), ...(ownFolder ? [ownFolder] : [])].flatMap(
    sessionsIn,
  );
  const far = changedSince(homes.flatMap(allSessions), startedAtMs).filter((path) => !near.includes(path));
  return [
    ...near.map((path) => ({ path, read: () => readHeading(path) })),
    ...far.map((path) => ({ path, read: () => (endsInMark(path) ? undefined : readHeading(path)) })),
  ];
}

/** If so, a Pi of tenure's was the last to write. */
function endsInMark(transcript: string): boolean {
  let isMarked = false;
  for (const line of entriesOf(transcript))
    if (line.type === 'message' || v.is(MARK, line)) isMarked = line.type !== 'message';
  return isMarked;
}

export function findTranscript(home: string, id: string): string | undefined {
  return allSessions(home).find((path) => path.endsWith(`Z_${id}.jsonl`));
}
