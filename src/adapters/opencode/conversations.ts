import fs from 'node:fs';
import { basename, join } from 'node:path';
import * as v from 'valibot';
import { ifPresent } from '../../base/errors.js';
import { asShape, parseJsonObject } from '../../base/json.js';
import { readOpenFiles } from '../../platform/invocation.js';
import type { ProcessId } from '../../platform/proc.js';
import type { Pairs } from '../../spec/types.js';
import type { OpenConversation, WorkplaceFile } from '../adapter.js';
import { CONVERSATION_ID } from '../conversation.js';
import { ABSOLUTE_PATH, firstLines } from '../program-files.js';
import { mirrorPath, noteName, notesFolder } from './places.js';
import { mirrorLines } from './transcript.js';

const NOTE = v.object({ id: CONVERSATION_ID, cwd: ABSOLUTE_PATH });
const NOTE_BYTES = 16 * 1024;

function readNote(path: string): v.InferOutput<typeof NOTE> | undefined {
  return asShape(NOTE, parseJsonObject(firstLines(path, NOTE_BYTES).join('\n')));
}

/** A killed process leaves its note behind, for the next one with that pid. The plugin holds its own open. */
function heldNotes(pid: number, openFiles: string[]): string[] {
  return openFiles.filter((path) => basename(path) === noteName(pid));
}

export function conversationsOf({ pid }: ProcessId, home: string): OpenConversation[] {
  const note = ifPresent(() => readNote(join(notesFolder(home), noteName(pid))));
  if (!note || heldNotes(pid, readOpenFiles(pid) ?? []).length === 0) return [];
  return [
    { id: note.id, transcript: findTranscript(home, note.id) ?? null, folder: note.cwd, activeAtMs: 0 },
  ];
}

export function workplaceFiles(pid: number, _: string[], openFiles: string[]): WorkplaceFile[] {
  return heldNotes(pid, openFiles).map((path) => ({ path, read: () => readNote(path) ?? 'unreadable' }));
}

export function findTranscript(home: string, id: string): string | undefined {
  const path = mirrorPath(home, id);
  return ifPresent(() => fs.statSync(path)) && path;
}

export function deleteConversation(home: string, id: string): { args: string[]; variables: Pairs } {
  const path = findTranscript(home, id);
  let variables: Pairs = [];
  for (const line of path ? mirrorLines(path) : [])
    if (line.type === 'opened') variables = Object.entries(line.variables);
  return { args: ['session', 'delete', id, '--pure'], variables };
}
