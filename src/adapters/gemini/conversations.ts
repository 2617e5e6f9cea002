import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as v from 'valibot';
import { ifPresent, tolerate } from '../../base/errors.js';
import { pathsIn } from '../../base/files.js';
import { asShape, parseJsonObject } from '../../base/json.js';
import { timeOfTicksMs } from '../../platform/clocks.js';
import { readEnvironment, readOpenFiles, workingFolderLink } from '../../platform/invocation.js';
import { GONE_OR_PRIVATE, type ProcessId, readStat } from '../../platform/proc.js';
import type { OpenConversation, WorkplaceFile } from '../adapter.js';
import { CONVERSATION_ID } from '../conversation.js';
import { firstLines, readNamedFile } from '../program-files.js';

/*
 * A conversation is tmp/PROJECT/chats/session-TIME-ID8.jsonl, where ID8 is the start of its id, and its subagents' are
 * in chats/ID/. A file in each PROJECT names the folder that it belongs to.
 */

export const ROOT_FILE = '.project_root';
const TRANSCRIPT = /\/tmp\/[^/]+\/chats\/session-[^/]*\.jsonl$/;
const HEADING = v.object({ sessionId: CONVERSATION_ID });
const HEADING_BYTES = 4096;
const CLOCKS_DIFFER_MS = 2000;
/** The launcher sets this for the process that does the work. */
const WORKER_VARIABLE = 'GEMINI_CLI_NO_RELAUNCH';

export function idOf(transcript: string): string | undefined {
  const [line = ''] = ifPresent(() => firstLines(transcript, HEADING_BYTES)) ?? [];
  return asShape(HEADING, parseJsonObject(line))?.sessionId;
}

export function isNamedFor(path: string, id: string): boolean {
  return TRANSCRIPT.test(path) && basename(path).endsWith(`-${id.slice(0, 8)}.jsonl`);
}

export function projectOf(transcript: string): string {
  return dirname(dirname(transcript));
}

export function rootOf(project: string): string | undefined {
  return readNamedFile(join(project, ROOT_FILE))?.trim();
}

export function projectsIn(home: string): string[] {
  return pathsIn(join(home, 'tmp'));
}

/** The preload holds it open. Another Gemini CLI may have deleted it, and then it is put back under the same name. */
export function conversationsOf({ pid }: ProcessId): OpenConversation[] {
  const named = (path: string): string => path.replace(/ \(deleted\)$/, '');
  // Only the preload opens one both ways. Gemini CLI itself reads the others of its folder, and adds summaries to them.
  const held =
    readOpenFiles(
      pid,
      (path, isWritable, isReadable) => TRANSCRIPT.test(named(path)) && isWritable() && isReadable(),
    ) ?? [];
  return [...new Set(held.map(named))].flatMap((transcript) => {
    const id = idOf(transcript);
    const activeAtMs = ifPresent(() => fs.statSync(transcript))?.mtimeMs ?? 0;
    return id === undefined ? [] : { id, transcript, folder: rootOf(projectOf(transcript)), activeAtMs };
  });
}

/** One that tenure did not launch holds nothing open, so it may have any of its folder's that has changed since its start. */
export function workplaceFiles(pid: number, homes: string[], openFiles: string[]): WorkplaceFile[] {
  const held = openFiles.filter((path) => TRANSCRIPT.test(path));
  return (held.length > 0 ? held : possiblyOpen(pid, homes)).map((path) => ({
    path,
    read: () => ({ id: idOf(path), cwd: rootOf(projectOf(path)) }),
  }));
}

function possiblyOpen(pid: number, homes: string[]): string[] {
  const environment = readEnvironment(pid);
  // Its tool calls inherit the one variable, and have the other too.
  if (!environment?.has(WORKER_VARIABLE) || environment.has('GEMINI_CLI')) return [];
  return (
    tolerate(GONE_OR_PRIVATE, () => {
      const cwd = fs.readlinkSync(workingFolderLink(pid));
      const projects = homes.flatMap(projectsIn).filter((project) => rootOf(project) === cwd);
      const startedAtMs = timeOfTicksMs(readStat(pid)?.startTicks ?? 0);
      const hasChanged = (path: string): boolean =>
        (ifPresent(() => fs.statSync(path))?.mtimeMs ?? 0) > startedAtMs - CLOCKS_DIFFER_MS;
      return projects.flatMap(transcriptsIn).filter(hasChanged);
    }) ?? []
  );
}

/** While it resumes, and after a kill at that moment, a second file has the same id and nothing else. */
export function findTranscript(home: string, id: string): string | undefined {
  const found = projectsIn(home)
    .flatMap(transcriptsIn)
    .filter((path) => isNamedFor(path, id) && idOf(path) === id);
  return found.toSorted((a, b) => basename(a).localeCompare(basename(b)))[0];
}

export function subagentTranscripts(transcript: string, id = idOf(transcript)): string[] {
  return id === undefined
    ? []
    : pathsIn(join(dirname(transcript), id)).filter((path) => path.endsWith('.jsonl'));
}

/** Its subagents' transcripts, its plans and its saved tool output. */
export function filesOfConversation(transcript: string, id: string): string[] | undefined {
  if (!isNamedFor(transcript, id) || idOf(transcript) !== id) return undefined;
  const project = projectOf(transcript);
  const folders = [
    join(project, 'chats', id),
    join(project, id),
    join(project, 'tool-outputs', `session-${id}`),
  ];
  return folders.filter((path) => ifPresent(() => fs.lstatSync(path)));
}

function transcriptsIn(project: string): string[] {
  return pathsIn(join(project, 'chats')).filter((path) => TRANSCRIPT.test(path));
}
