import fs from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { ifPresent, tolerate } from '../../base/errors.js';
import { listIfFolder } from '../../base/files.js';
import { parseJsonObject } from '../../base/json.js';
import { timeOfTicksMs } from '../../platform/clocks.js';
import type { ProcessId } from '../../platform/proc.js';
import type { Profile } from '../../spec/profile/profile.js';
import type { OpenConversation } from '../adapter.js';
import { CONVERSATION_ID } from '../conversation.js';
import { firstLines } from '../program-files.js';

const NOTE_BYTES = 64 * 1024;
// File times are coarse, and the clock may have been corrected since.
const SLACK_MS = 2000;

/** For a program that notes its pid and its conversation's id in a JSON file. */
export function conversationsInPidFiles(
  { files, pid: pidField, id: idField }: NonNullable<Profile['conversation']>,
  { pid, startTicks }: ProcessId,
  home: string,
): OpenConversation[] {
  const startedAtMs = timeOfTicksMs(startTicks);
  return pathsLike(home, files).flatMap((path) => {
    const activeAtMs = tolerate(['ENOENT', 'ENOTDIR'], () => fs.statSync(path))?.mtimeMs ?? 0;
    // An older file is that of an earlier process with the same pid.
    if (activeAtMs < startedAtMs - SLACK_MS) return [];
    const note = parseJsonObject(ifPresent(() => firstLines(path, NOTE_BYTES))?.join('\n') ?? '');
    const id = note?.[idField];
    return note?.[pidField] === pid && v.is(CONVERSATION_ID, id) ? { id, transcript: null, activeAtMs } : [];
  });
}

/** Each name in `glob` may have one `*`. */
function pathsLike(folder: string, glob: string): string[] {
  const step = (paths: string[], name: string): string[] => {
    const [start = '', end] = name.split('*');
    if (end === undefined) return paths.map((path) => join(path, name));
    return paths.flatMap((path) =>
      listIfFolder(path)
        .filter((entry) => entry.startsWith(start) && entry.endsWith(end))
        .map((entry) => join(path, entry)),
    );
  };
  return glob.split('/').reduce(step, [glob.startsWith('/') ? '/' : folder]);
}
