import fs from 'node:fs';
import { join } from 'node:path';
import { ifPresent } from '../../base/errors.js';
import { listIfFolder } from '../../base/files.js';
import { isCompressed } from '../transcript-file.js';
import { conversationOfFile, parentsOfSubagent } from './conversations.js';

const DAY_MS = 86_400_000;
// A subagent's file comes a moment after its id.
const LATE_FILE_MS = 60_000;

/** Every part of a conversation, and of its subagents at any depth. Only recent folders are searched, unless a file has moved. */
export function familyOf(home: string, id: string, known: string[], knownAtMs: number): string[] {
  const exists = (path: string): boolean => ifPresent(() => fs.statSync(path)) !== undefined;
  const present = known
    .map((path) => path.replace(/\.zst$/, ''))
    .flatMap((plain) => [plain, `${plain}.zst`].find(exists) ?? []);
  const isAllInPlace = present.length > 0 && present.length === known.length;
  const sinceMs = Math.max(startOf(id) ?? 0, isAllInPlace ? knownAtMs : 0) - LATE_FILE_MS;
  const files = new Set(present);
  const members = new Set([id, ...present.flatMap((path) => conversationOfFile(path) ?? [])]);
  const candidates = filesSince(home, sinceMs).flatMap((path) => {
    const owner = conversationOfFile(path);
    return owner === undefined || files.has(path) ? [] : { path, owner };
  });
  // Ids sort by time, so a parent comes before its subagents.
  for (const { path, owner } of candidates.sort((a, b) => a.owner.localeCompare(b.owner))) {
    const isNew = (startOf(owner) ?? Infinity) >= sinceMs;
    if (members.has(owner) || (isNew && parentsOfSubagent(path).some((parent) => members.has(parent)))) {
      members.add(owner);
      files.add(path);
    }
  }
  return [...files].filter((path) => !isCompressed(path) || !files.has(path.replace(/\.zst$/, '')));
}

/** A UUID of version 7 starts with its time. */
function startOf(id: string): number | undefined {
  return id[14] === '7' ? parseInt(id.slice(0, 8) + id.slice(9, 13), 16) : undefined;
}

function filesSince(home: string, sinceMs: number): string[] {
  // The folders are named by the program's local time.
  const firstDay = new Date(Math.max(0, sinceMs - DAY_MS)).toISOString().slice(0, 10).replaceAll('-', '/');
  const sessions = join(home, 'sessions');
  const below = (date: string): string[] =>
    listIfFolder(join(sessions, date))
      .map((name) => join(date, name))
      .filter((later) => later >= firstDay.slice(0, later.length));
  const folders = below('')
    .flatMap(below)
    .flatMap(below)
    .map((day) => join(sessions, day));
  const archive = join(home, 'archived_sessions');
  if ((ifPresent(() => fs.statSync(archive))?.mtimeMs ?? -Infinity) >= sinceMs) folders.push(archive);
  return folders.flatMap((folder) => listIfFolder(folder).map((name) => join(folder, name)));
}
