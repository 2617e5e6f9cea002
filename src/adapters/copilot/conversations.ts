import fs from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import * as v from 'valibot';
import { ifPresent } from '../../base/errors.js';
import { listFolder } from '../../base/files.js';
import { asShape, parseJsonObject } from '../../base/json.js';
import { readOpenFiles } from '../../platform/invocation.js';
import type { ProcessId } from '../../platform/proc.js';
import type { OpenConversation, WorkplaceFile } from '../adapter.js';
import { firstLines } from '../program-files.js';
import { eventsIn } from './events.js';

/*
 * A conversation is the folder session-state/ID, with events.jsonl from its first prompt on. A process holds a file
 * there open for as long as it has the conversation. After /new or /resume it has several, and shows one.
 */

const CONVERSATIONS = 'session-state';
const TRANSCRIPT = 'events.jsonl';
const WORKSPACE = 'workspace.yaml';
const HOLD = /\/[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\/inuse\.(\d+)\.hold$/;
const TAIL_BYTES = 1024 * 1024;
const WORKSPACE_BYTES = 64 * 1024;

export function conversationsOf({ pid }: ProcessId): OpenConversation[] {
  const holds = [...new Set(readOpenFiles(pid, (path) => HOLD.test(path)))];
  return holds.map((hold) => {
    const folder = dirname(hold);
    const transcript = transcriptIn(folder) ?? null;
    const openedAtMs = ifPresent(() => fs.statSync(hold))?.mtimeMs ?? 0;
    return {
      id: basename(folder),
      transcript,
      folder: ifPresent(() => workingFolderOf(folder)),
      activeAtMs: Math.max(openedAtMs, transcript && holds.length > 1 ? lastShownAtMs(transcript) : 0),
    };
  });
}

/** One that is out of sight may still work, so its file's date does not tell. */
function lastShownAtMs(transcript: string): number {
  const start = Math.max(0, fs.statSync(transcript).size - TAIL_BYTES);
  const last = [...eventsIn(transcript, ['user.message', 'session.resume'], start)].findLast(
    ({ data }) => data.source === undefined && data.delivery !== 'queued',
  );
  return last ? Date.parse(last.timestamp) : 0;
}

export function workplaceFiles(_pid: number, _homes: string[], openFiles: string[]): WorkplaceFile[] {
  const folders = openFiles.filter((path) => HOLD.test(path)).map((hold) => dirname(hold));
  return folders.map((folder) => ({
    path: join(folder, WORKSPACE),
    read() {
      const id = basename(folder);
      // Until it has written the file, it works where its process does.
      if (!ifPresent(() => fs.statSync(join(folder, WORKSPACE)))) return { id };
      const cwd = workingFolderOf(folder);
      return cwd === undefined ? 'unreadable' : { id, cwd };
    },
  }));
}

/** The value is on one line, and in quotes if YAML needs them. */
function workingFolderOf(folder: string): string | undefined {
  const line = firstLines(join(folder, WORKSPACE), WORKSPACE_BYTES).find((one) => one.startsWith('cwd: '));
  const value = line?.slice('cwd: '.length) ?? '';
  const path = value.startsWith('"')
    ? asShape(v.string(), parseJsonObject(`{"cwd":${value}}`)?.cwd)
    : (/^'(.*)'$/.exec(value)?.[1]?.replaceAll("''", "'") ?? value);
  return path !== undefined && isAbsolute(path) ? path : undefined;
}

export function findTranscript(home: string, id: string): string | undefined {
  return transcriptIn(join(home, CONVERSATIONS, id));
}

function transcriptIn(folder: string): string | undefined {
  const path = join(folder, TRANSCRIPT);
  return ifPresent(() => fs.statSync(path)) && path;
}

/** A process that is killed leaves its file behind. */
export function conversationLock(home: string, id: string): string | undefined {
  const folder = join(home, CONVERSATIONS, id);
  return listFolder(folder)
    .map((name) => join(folder, name))
    .find((path) => {
      const pid = HOLD.exec(path)?.[1];
      const isIt = (open: string): boolean => open.endsWith(join(id, basename(path)));
      return pid !== undefined && readOpenFiles(Number(pid))?.some(isIt);
    });
}

/** Its plan, checkpoints and saved pastes lie beside the transcript. */
export function filesOfConversation(transcript: string, id: string): string[] | undefined {
  return transcript.endsWith(`/${id}/${TRANSCRIPT}`) ? [dirname(transcript)] : undefined;
}
