import fs from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import * as v from 'valibot';
import { ifPresent, tolerate } from '../../base/errors.js';
import { listFolder } from '../../base/files.js';
import { asShape, parseJsonObject } from '../../base/json.js';
import { readOpenFiles, workingFolderLink } from '../../platform/invocation.js';
import { GONE_OR_PRIVATE, type ProcessId } from '../../platform/proc.js';
import type { OpenConversation, WorkplaceFile } from '../adapter.js';
import { firstLines } from '../program-files.js';
import { namedInArguments, shownIn, UUID } from './shown-conversation.js';

/*
 * A conversation is the folder session-state/ID, with events.jsonl from its first prompt on. A process holds a file
 * there open, but for a resumed one only from its first write. After /new or /resume it has several, and shows one.
 */

const CONVERSATIONS = 'session-state';
const TRANSCRIPT = 'events.jsonl';
const WORKSPACE = 'workspace.yaml';
const HOLD = new RegExp(`/${UUID}/inuse\\.(\\d+)\\.hold$`);
const WORKSPACE_BYTES = 64 * 1024;

function foldersOf(
  pid: number,
  homes: string[],
  openFiles: string[],
): { held: string[]; shown: string | undefined } {
  const held = [...new Set(openFiles.filter((path) => HOLD.test(path)).map((hold) => dirname(hold)))];
  const log = openFiles.find((path) => path.endsWith(`-${pid}.log`) && /\/process-\d+-\d+\.log$/.test(path));
  // It also holds a file beside its own code.
  const isStarting = held.length === 0 && openFiles.some((path) => path.endsWith(`/inuse.${pid}.hold`));
  const id = (log && shownIn(log)) ?? (isStarting ? namedInArguments(pid) : undefined);
  const places = id === undefined ? [] : [...held, ...homes.map((home) => join(home, CONVERSATIONS, id))];
  return { held, shown: places.find((path) => basename(path) === id && ifPresent(() => fs.statSync(path))) };
}

export function conversationsOf({ pid }: ProcessId, home: string): OpenConversation[] {
  const { held, shown } = foldersOf(pid, [home], readOpenFiles(pid) ?? []);
  return [...new Set([...held, shown ?? []].flat())].map((folder) => {
    const transcript = transcriptIn(folder) ?? null;
    const writtenAtMs = ifPresent(() => fs.statSync(transcript ?? folder))?.mtimeMs ?? 0;
    return {
      id: basename(folder),
      transcript,
      // Until its first write, the file names the folder of the launch before.
      folder: tolerate(GONE_OR_PRIVATE, () =>
        held.includes(folder) ? workingFolderOf(folder) : fs.readlinkSync(workingFolderLink(pid)),
      ),
      // One that is out of sight may still work.
      activeAtMs: folder === shown ? Number.MAX_SAFE_INTEGER : writtenAtMs,
    };
  });
}

export function workplaceFiles(pid: number, homes: string[], openFiles: string[]): WorkplaceFile[] {
  const { held, shown } = foldersOf(pid, homes, openFiles);
  return [...new Set([...held, shown ?? []].flat())].map((folder) => ({
    path: join(folder, WORKSPACE),
    read() {
      const id = basename(folder);
      // Until it has written the file, it works where its process does.
      if (!held.includes(folder))
        return { id, cwd: tolerate(GONE_OR_PRIVATE, () => fs.readlinkSync(workingFolderLink(pid))) };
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
